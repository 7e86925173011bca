// Package schemas checks our files against other projects' schemas. The tests one
// folder up run it.
package schemas

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	cyclonedx "github.com/CycloneDX/cyclonedx-go"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// schemaFolder serves the schemas that the CycloneDX project ships in its Go module.
type schemaFolder string

func (dir schemaFolder) Load(url string) (any, error) {
	url = strings.Replace(url, "jsf-0.82.schema.", "jsf-0.82.schemax.", 1) // as the module spells it
	return readJSON(filepath.Join(string(dir), "schema", filepath.Base(url)))
}

func readJSON(path string) (any, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return jsonschema.UnmarshalJSON(f)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestCycloneDX validates the file that $SBOM names.
func TestCycloneDX(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output()
	check(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(schemaFolder(strings.TrimSpace(string(dir))))
	schema, err := compiler.Compile("http://cyclonedx.org/schema/bom-1.6.schema.json")
	check(t, err)
	document, err := readJSON(os.Getenv("SBOM"))
	check(t, err)
	check(t, schema.Validate(document))
	document.(map[string]any)["components"] = []any{map[string]any{"type": "plugin", "name": "x"}}
	if schema.Validate(document) == nil {
		t.Error("the schema accepts a component of no known type")
	}

	// The schema cannot say that references are distinct and lead somewhere.
	f, err := os.Open(os.Getenv("SBOM"))
	check(t, err)
	defer f.Close()
	var bom cyclonedx.BOM
	check(t, cyclonedx.NewBOMDecoder(f, cyclonedx.BOMFileFormatJSON).Decode(&bom))
	defined := map[string]int{}
	for _, c := range append(*bom.Components, *bom.Metadata.Component) {
		defined[c.BOMRef]++
	}
	for _, s := range *cmp.Or(bom.Services, new([]cyclonedx.Service)) {
		defined[s.BOMRef]++
	}
	for _, d := range *bom.Dependencies {
		for _, ref := range append(*cmp.Or(d.Dependencies, new([]string)), d.Ref) {
			if defined[ref] != 1 {
				t.Errorf("%s is defined %d times", ref, defined[ref])
			}
		}
	}
}
