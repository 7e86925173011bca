package passes

import (
	"maps"
	"slices"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/names"
)

// assignToolNames gives every pinned tool and prompt its exposed name.
func assignToolNames(l *linker) {
	reserved := []string{names.LoadSkill}
	for _, c := range l.Active(ir.KindLSPServer) {
		reserved = slices.AppendSeq(reserved, maps.Values(c.LSP.Tools))
	}
	l.expose(func(pins *ir.Pins) []ir.Pin { return pins.Tools }, reserved)
	l.expose(func(pins *ir.Pins) []ir.Pin { return pins.Prompts }, nil)
}

func (l *linker) expose(listOf func(*ir.Pins) []ir.Pin, reserved []string) {
	var pins []*ir.Pin
	var requests []names.Tool
	for b, c := range l.Active(ir.KindMCPServer) {
		if c.MCP.Pins == nil {
			continue
		}
		samePrefix := l.Lock.ServersOf(b.Name).MCPServers[c.Name].Prefix == c.MCP.Prefix
		list := listOf(c.MCP.Pins)
		for i, pin := range list {
			request := names.Tool{Bundle: b.Name, Key: c.Name, Prefix: c.MCP.Prefix, Name: pin.Name}
			if samePrefix {
				request.Held = pin.Exposed
			}
			pins, requests = append(pins, &list[i]), append(requests, request)
		}
	}
	for i, name := range names.Tools(requests, l.MaxNameLength, reserved...) {
		pins[i].Exposed = name
	}
}
