package passes

import (
	"io/fs"

	"github.com/bundlec/bundlec/compiler/npm"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
)

// WorkspaceCopies names the selected servers whose launchers would run the workspace's own
// copy of a package, where the artifact runs the pinned one. It is no pass, since a
// build must not depend on what is installed beside the config.
func WorkspaceCopies(program *ir.Program, workspace fs.FS, selected func(*ir.Bundle, *ir.Component) bool) (diags diag.List) {
	for _, kind := range []ir.Kind{ir.KindMCPServer, ir.KindLSPServer} {
		for b, c := range program.Active(kind) {
			args := npm.WorkspaceCopy(c.Server(), workspace)
			if args == nil || !selected(b, c) {
				continue
			}
			v := vendoring{bundleState: &bundleState{Bundle: b}, server: c}
			diags.Add(diag.Warnf(v.pos(), "workspace-package", "%s runs the pinned %s, where its launcher would run this project's own copy", v.subject(), c.Server().Packages.Request).
				WithFix("to run the project's copy, which the lock does not cover, %s", v.overrideAdvice(`command = "node" and `+argsAttribute(args))))
		}
	}
	return diags
}
