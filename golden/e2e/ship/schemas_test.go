//go:build e2e

package ship

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// checkSchema runs one test of the module in the folder schemas.
func checkSchema(t *testing.T, test string, env ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-v", "-run", test, ".")
	cmd.Dir, cmd.Env = "schemas", append(os.Environ(), env...)
	harness.WantIn(t, output(t, cmd), "--- PASS: "+test)
}

func validateSBOM(t *testing.T, p *harness.Project) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bom.json")
	check(t, os.WriteFile(path, []byte(p.MustRun("sbom").Stdout), 0o644))
	checkSchema(t, "TestCycloneDX", "SBOM="+path)
}

func TestSBOMOfEachSourceIsValid(t *testing.T) {
	p := harness.NewProject(t, map[string]string{
		"a/.claude-plugin/plugin.json": `{"name": "a", "license": "(MIT OR Apache-2.0)"}`,
		"b/.claude-plugin/plugin.json": `{"name": "b", "license": "Ask us"}`,
	})
	output(t, p.Command("sh", "-c", "tar -czf a.tgz a && cd b && git init -q && git add . && git commit -qm first"))
	p.Write("bundles.hcl", `
bundle "folder" { path = "./a" }
bundle "archive" { archive = "./a.tgz" }
bundle "git" { git = "file://`+p.Path("b")+`" }
`)
	p.MustRun("build")
	validateSBOM(t, p)
}

func TestSBOMOfServersThatAreNotVendoredIsValid(t *testing.T) {
	p := harness.NewProject(t, map[string]string{"bundles.jsonnet": `{mcp_servers: {
		remote: {url: "https://h.example/mcp?key=${env.KEY}"},
		chosen: {url: "https://${env.HOST}/mcp"},
		image: {command: "docker", args: ["run", "r.example:5000/img@sha256:` + strings.Repeat("ab", 32) + `"]},
		python: {command: "uvx", args: ["fetch"]},
		again: {command: "uvx", args: ["fetch"]},
	}}`})
	p.MustRun("build")
	validateSBOM(t, p)
}

func TestKubernetesExampleIsValid(t *testing.T) { checkSchema(t, "TestKubernetes") }
