package golden

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/tree"
)

const module = "github.com/bundlec/bundlec/"

// mayImport lists, for each top folder, the others that its code may import.
var mayImport = map[string][]string{
	"ir":        {},
	"frontends": {"ir"},
	"backends":  {"ir"},
	"runtime":   {"ir"},
	"compiler":  {"ir", "frontends", "backends"},
	"cmd":       {"ir", "frontends", "backends", "compiler", "runtime"},
	"golden":    {"ir", "frontends", "backends", "compiler", "runtime", "cmd"},
	"examples":  {},
}

// doesIO reports whether a package exists to reach files, processes or the network.
// Frontends and backends take and return values, so they may import none of these.
func doesIO(pkg string) bool {
	if pkg == "net/url" || pkg == "net/netip" { // These only parse.
		return false
	}
	return slices.ContainsFunc([]string{
		"os", "net", "syscall", "log", "plugin", "io/ioutil", "path/filepath", "crypto/tls", module + "ir/disk",
		"golang.org/x/sys", "github.com/gofrs/flock", "github.com/otiai10/copy",
		"github.com/google/go-containerregistry/pkg/authn",
		"github.com/google/go-containerregistry/pkg/v1/remote",
		"github.com/google/go-containerregistry/pkg/v1/tarball",
	}, func(root string) bool { return tree.Within(pkg, root) })
}

func goList(t *testing.T, goos string, args ...string) []string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Env = harness.Root(), append(os.Environ(), "GOOS="+goos, "CGO_ENABLED=0")
	result := harness.Capture(t, cmd)
	if result.ExitCode != 0 || result.Stdout == "" {
		t.Fatalf("go list %s: %s", args, result.Stderr)
	}
	return strings.Split(strings.TrimSpace(result.Stdout), "\n")
}

func topFolder(pkg string) (string, bool) {
	rest, ours := strings.CutPrefix(pkg, module)
	folder, _, _ := strings.Cut(rest, "/")
	return folder, ours
}

func TestImportRules(t *testing.T) {
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for _, line := range goList(t, goos, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
			packages := strings.Fields(line)
			from, _ := topFolder(packages[0])
			allowed, known := mayImport[from]
			if !known || packages[0] == module+"runtime" {
				t.Errorf("%s is outside the layout", packages[0])
			}
			// The rest of ir is held to this too, since frontends and backends import it.
			pure := from == "frontends" || from == "backends" || from == "ir" && !tree.Within(packages[0], module+"ir/disk")
			for _, imported := range packages[1:] {
				if pure && doesIO(imported) {
					t.Errorf("%s must do no I/O, but imports %s on %s", packages[0], imported, goos)
				}
				if to, ours := topFolder(imported); ours && to != from && !slices.Contains(allowed, to) {
					t.Errorf("%s imports %s on %s", packages[0], imported, goos)
				}
			}
		}
	}
}

func TestGatewayLinksNoCompiler(t *testing.T) {
	banned := []string{
		module + "compiler", module + "frontends", module + "backends",
		"github.com/hashicorp/hcl", "github.com/zclconf", "github.com/google/go-jsonnet",
		"github.com/evanw/esbuild", "github.com/google/go-containerregistry", "go.yaml.in",
	}
	for _, pkg := range goList(t, "linux", "-deps", "./cmd/bundlec-gateway") {
		if slices.ContainsFunc(banned, func(prefix string) bool { return strings.HasPrefix(pkg, prefix) }) {
			t.Errorf("the gateway links %s", pkg)
		}
	}
}
