package config_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/golden/harness"
)

func TestMain(m *testing.M) {
	config.ServeEvaluation()
	m.Run()
}

// codeBlocks returns the fenced blocks of one language in a Markdown file.
func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	fenced := regexp.MustCompile("(?ms)^ *```" + language + "\n(.*?)^ *```$")
	for _, match := range fenced.FindAllStringSubmatch(harness.ReadFile(t, page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// TestExamplesLoad loads every hcl and jsonnet block of the documentation as a
// whole config. A block whose first line is a comment that names a .libsonnet
// file is that file, and "--var NAME=VALUE" in a block sets the variable.
func TestExamplesLoad(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	readme, _ := filepath.Glob("../../README.md")
	library, variable := regexp.MustCompile(`^// (\S+\.libsonnet)\n`), regexp.MustCompile(`--var (\w+)=(\S+)`)
	loaded := 0
	for _, page := range append(pages, readme...) {
		p := harness.NewProject(t, nil)
		for language, file := range map[string]string{"hcl": config.HCLFile, "jsonnet": config.JsonnetFile} {
			for _, block := range codeBlocks(t, page, language) {
				if name := library.FindStringSubmatch(block); name != nil {
					p.Write(name[1], block)
					continue
				}
				vars := map[string]string{}
				for _, match := range variable.FindAllStringSubmatch(block, -1) {
					vars[match[1]] = match[2]
				}
				_, diags := config.Parse(t.Context(), p.Dir, file, []byte(block), vars)
				for _, d := range diags {
					t.Errorf("%s: %s, at line %d of:\n%s", page, d.Message, d.Line, block)
				}
				loaded++
			}
		}
	}
	if loaded == 0 {
		t.Error("found no examples")
	}
}

func TestReferenceNamesEveryKey(t *testing.T) {
	page := harness.ReadFile(t, "../../docs/config.md")
	sources, _ := filepath.Glob("../../compiler/config/*.go")
	keys := 0
	for _, source := range sources {
		for _, match := range regexp.MustCompile(`(?:get|labelled)\(o, "(\w+)"`).FindAllStringSubmatch(harness.ReadFile(t, source), -1) {
			if keys++; !strings.Contains(page, "`"+match[1]) {
				t.Errorf("docs/config.md lacks %q", match[1])
			}
		}
	}
	if keys == 0 {
		t.Error("found no keys")
	}
}
