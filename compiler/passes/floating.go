package passes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/floating"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/redact"
)

// reportFloating reports the code that components download when they run, where no
// ecosystem can vendor it and it can change.
func reportFloating(b *bundleState) {
	// Until the bundle's own dependencies are in place, what would use them seems to download them.
	awaitsDependencies := b.dependenciesSkipped || b.dependenciesUnpinned
	for c := range b.WithAlternates() {
		// A target takes hooks and documents from its own host's manifest, but not servers.
		if !c.Active() || c.Server() != nil && !slices.Contains(b.Components, c) {
			continue
		}
		findings := floating.Trace(b.Bundle, c)
		if s := c.Server(); s != nil {
			s.Floats = len(findings) > 0 || b.recognized[c] && s.PackagesDir == ""
		}
		for _, f := range findings {
			if f.OwnCommand && b.recognized[c] || f.OwnDependencies && awaitsDependencies {
				continue
			}
			b.addUnpinned(b.describeFloating(c, f))
		}
	}
}

// describeFloating gives no excerpt, since a command may hold a credential.
func (b *bundleState) describeFloating(c *ir.Component, f floating.Finding) diag.Diagnostic {
	noun, pos := string(c.Kind), f.Pos
	if c.Server() != nil {
		noun = "server"
	}
	if pos == (diag.Pos{}) && c.Server() != nil {
		pos = c.FieldPos("args")
	}
	d := diag.Warnf(pos.WithoutExcerpt(), "floating-launcher", "%s %q %s", noun, ir.Qualified(b.Name, c.Name), redact.URLs(f.Why))
	remedy, ways := redact.URLs(f.Remedy), []string(nil)
	if f.Args != nil {
		return d.WithFix("set %s in %s, filling in the version, commit or digest", argsAttribute(f.Args), blockName(b.Bundle, c))
	}
	if c.Server() != nil {
		if f.Vendorable && !f.OwnCommand {
			remedy = "make that launcher the server's own command, which `bundlec pin` can vendor"
		}
		ways = append(ways, "set command and args in "+blockName(b.Bundle, c))
	}
	if f.Pos.File != "" {
		ways = append(ways, "patch "+f.Pos.File)
	}
	fix := remedy + ": " + strings.Join(ways, ", or ")
	if b.Name != "" {
		fix += fmt.Sprintf("; or add %q to exclude in bundle %q", c.ID(), b.Name)
	}
	return d.WithFix("%s", fix)
}
