package passes

import (
	"maps"
	"slices"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
)

// restorePins gives each server the tools that the lock pins for it. Pins
// outlive a change to the declaration: the gateway then withholds whatever
// differs, where dropping them would let it all through.
func restorePins(l *linker) {
	for b, c := range l.Active(ir.KindMCPServer) {
		if locked := l.Lock.ServersOf(b.Name).MCPServers[c.Name]; locked != nil && locked.Pins != nil {
			pins := locked.Pins
			c.MCP.Pins = &ir.Pins{
				Capabilities: pins.Capabilities, Instructions: pins.Instructions,
				Tools: sortedPins(pins.Tools), Prompts: sortedPins(pins.Prompts),
				Resources: pins.Resources, ResourceTemplates: pins.ResourceTemplates,
			}
		} else if l.RequirePinned && !l.Partial {
			l.diags.Add(diag.Errorf(c.Origin, "policy-unpinned", "the tools of server %q are not pinned, as the policy requires", ir.Qualified(b.Name, c.Name)).
				WithNote(l.Config.Policy.RequirePinned.Pos, "required here").
				WithFix("run: bundlec pin"))
		}
	}
}

func sortedPins(byName map[string]lockfile.Pin) []ir.Pin {
	var pins []ir.Pin
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pins = append(pins, ir.Pin{Name: name, Exposed: byName[name].Exposed, Definition: byName[name].Definition})
	}
	return pins
}
