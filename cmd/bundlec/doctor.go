package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/doctor"
	"github.com/bundlec/bundlec/compiler/edit"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/hooks"
	"github.com/bundlec/bundlec/runtime/supervise"
)

func (a *app) doctorCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "doctor [DIR]",
		Short: "Check this machine against what the artifact needs",
		Long: `Name the programs and variables that each server of the artifact in DIR (dist by
default) lacks on this machine, a Node or Python that does not fit its packages, and
what its sandbox cannot enforce here. In a project, check the config, the lock, the
cache and that dist is a build of the lock. No server is started.

--fix drops stale entries from the lock, fetches missing or damaged cache entries
at their pins, and rewrites the transport "http" in the config. Without it,
doctor writes nothing and uses no network.`,
		Example: `  bundlec doctor
  bundlec doctor --fix`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirAt(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			inProject := len(config.Find(".")) > 0
			var projectErr error
			if inProject {
				projectErr = a.examineProject(cmd.Context(), fix)
			}
			err := withLauncher(artifactDir(args), func(l *supervise.Launcher) error { return a.examineMachine(cmd.Context(), l) })
			if inProject && len(args) == 0 && errors.Is(err, fs.ErrNotExist) {
				fmt.Fprintln(a.stdout, "There is no artifact yet, so no server was checked. Next: bundlec build")
				return projectErr
			}
			if projectErr == nil && err == nil {
				fmt.Fprintln(a.stdout, "Everything that the artifact needs is here.")
			}
			if errors.Is(projectErr, cli.ErrReported) { // it has been printed, and err has not
				return cmp.Or(err, projectErr)
			}
			return cmp.Or(projectErr, err)
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "repair the lock, the cache and the config where that needs no decision")
	a.configFlags(cmd)
	return cmd
}

func (a *app) examineProject(ctx context.Context, fix bool) error {
	examine := func(p edit.Project) error {
		report, err := doctor.Examine(ctx, p, fix)
		for _, fixed := range report.Fixed {
			fmt.Fprintf(a.stdout, "fixed    %s\n", text.Line(fixed))
		}
		return cmp.Or(err, a.report(report.Problems))
	}
	if fix {
		return a.editProject(ctx, examine)
	}
	p, err := a.editor()
	if err != nil {
		return err
	}
	return examine(p)
}

func (a *app) examineMachine(ctx context.Context, l *supervise.Launcher) error {
	var failed error
	show := func(kind ir.Kind, s *manifest.Server, problems []string, skipped string) {
		status, detail := "ok", ""
		warnings, refusal := l.CheckSandbox(kind, s)
		warnings = append(warnings, checkNode(ctx, l, s)...)
		switch {
		case skipped != "":
			status, detail = "skipped", ": "+text.Line(skipped)
		case len(problems) > 0:
			status, detail = "missing", ": "+text.Line(strings.Join(problems, "; "))
			failed = cli.ErrReported
		case refusal != nil:
			status, detail = "refused", ": "+text.Block(refusal.Error()) // it may end with a block of config
			failed = cli.ErrReported
		case len(warnings) > 0:
			status, detail = "warning", ": "+text.Line(strings.Join(warnings, "; "))
		}
		fmt.Fprintf(a.stdout, "%-8s %s %s%s\n", status, kind, text.Line(ir.Qualified(s.Bundle, s.Key)), detail)
	}
	for server := range l.Artifact.Servers() {
		show(server.Kind(), server.Common(), l.Check(server), "")
	}
	node := new(manifest.MCPServer) // a hook pack needs what a server with this command would
	node.Command = template.Literal("node")
	for _, pack := range l.Artifact.HookPacks {
		node.Bundle, node.Key, node.Sandbox = pack.Bundle, pack.Name, pack.Sandbox
		show(ir.KindHookPack, node.Common(), l.Check(node), hooks.Unmet(l, &pack))
	}
	problems, err := l.Artifact.Verify(ctx)
	if len(problems) > 0 {
		return problems
	}
	return cmp.Or(err, failed)
}
