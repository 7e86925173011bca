package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/backends/host"
	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/cmd/internal/report"
	"github.com/bundlec/bundlec/compiler"
	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/ir/diag"
)

// inspectRequest is inspect's command line.
type inspectRequest struct {
	compiler.Options
	subject string // a bundle's name or a source; empty for the whole project
	source  sourceArgs
	host    string
	asJSON  bool
	// isSource is set once the subject is known to be a plugin that the config lacks.
	isSource bool
}

func (a *app) inspectCommand() *cobra.Command {
	var req inspectRequest
	cmd := &cobra.Command{
		Use:   "inspect [NAME | SOURCE | NAME --marketplace SOURCE | NAME@MARKETPLACE]",
		Short: "Show what a plugin holds, can do and costs, before or after it is added",
		Long: `Show the project, one of its bundles, or any plugin that add could declare: its
components, what it runs, reaches, reads and grants, an estimate of the context that
it takes, and whether the project's policy refuses it. A SOURCE needs no config, which
makes this a linter for plugin authors too.

A component is mapped (the gateway serves it), detected (carried, but not run by the
gateway), excluded or rejected. None of the plugin's code is run, nothing is written but
the cache, and no server's packages are fetched. The exit code is 1 if there is an error.`,
		Example: `  bundlec inspect
  bundlec inspect review --json
  bundlec inspect linear@claude-plugins-official
  bundlec inspect https://github.com/obra/superpowers
  bundlec inspect ./my-plugin --strict
  bundlec inspect --target codex`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeBundles(cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				req.subject = args[0]
			} else if s := req.source; s.marketplace != "" || s.Narrows() {
				return cli.Usagef("--marketplace, --ref, --subdir and the flags that select parts describe a plugin; name one")
			}
			req.Progress = a.progress()
			a.verbose = true
			return a.inspect(cmd.Context(), req)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&req.asJSON, "json", false, "print the components and the diagnostics as JSON")
	flags.BoolVar(&req.Strict, "strict", false, "treat warnings as errors")
	flags.BoolVar(&req.Offline, "offline", false, "use the cache alone, never the network")
	req.source.addFlags(cmd)
	choiceFlag(cmd, &req.host, "target", "show what this host gets of each component", host.Names()...)
	a.configFlags(cmd)
	return cmd
}

func (a *app) inspect(ctx context.Context, req inspectRequest) error {
	project, bundle, diags, err := a.inspected(ctx, &req)
	switch {
	case err != nil:
		return err
	case project == nil && req.asJSON:
		return a.writeInspection(inspection{Bundles: []bundleView{}, Diagnostics: report.Redacted(diags)})
	case project == nil:
		return a.report(diags)
	}
	if req.host != "" && !slices.ContainsFunc(project.Config.Targets, func(t config.Target) bool { return t.Name == req.host }) {
		project.Config.Targets = append(project.Config.Targets, config.Target{Block: config.Block{Name: req.host}})
	}
	result, err := project.Inspect(ctx, req.Options, bundle)
	if err != nil {
		return err
	}
	if req.isSource {
		result.Diagnostics = req.source.request(req.subject).Advise(result.Diagnostics)
	}
	view := newInspection(project.Config, result)
	if bundle != "" {
		view.Project, view.Context = nil, nil
		view.Disabled = slices.DeleteFunc(view.Disabled, func(name string) bool { return name != bundle })
	}
	switch {
	case req.asJSON:
		view.Targets = targetReports(result, req.host)
		return a.writeInspection(view)
	case req.host != "":
		a.printTargetReport(result, req.host)
	default:
		err = view.writeText(a.stdout)
	}
	return a.reportResult(result, err)
}

// inspected returns the project to compile, or nil, and the bundle to narrow it to, if any.
// The name of a bundle wins over a source that is spelled the same.
func (a *app) inspected(ctx context.Context, req *inspectRequest) (_ *compiler.Project, bundle string, _ diag.List, _ error) {
	editor, err := a.editor()
	if err != nil {
		return nil, "", nil, err
	}
	a.open.Offline = req.Offline
	project, diags := compiler.Open(ctx, editor.Folders, a.open)
	source := req.source.request(req.subject)
	_, err = os.Stat(req.subject)
	isLocal := err == nil && source.Plugin == ""
	couldBeLabel := source.Plugin == "" && !source.Narrows() && config.CheckName(req.subject) == ""
	isDeclared := project != nil && slices.Contains(bundleNames(project.Config), req.subject)
	hasBrokenConfig := project == nil && len(config.Find(editor.Dir)) > 0

	switch {
	case req.subject == "":
		return project, "", diags, nil
	case project != nil && couldBeLabel && (isDeclared || !isLocal):
		return project, req.subject, nil, checkBundleNames(project.Config, []string{req.subject})
	case hasBrokenConfig && !isLocal:
		return nil, "", diags, nil // Nothing is fetched under a policy that cannot be read.
	case project == nil:
		project = compiler.Empty(editor.Folders)
	}
	editor.Offline, req.isSource = req.Offline, true
	candidate, diags := editor.Find(ctx, project.Config, source)
	if candidate == nil {
		return nil, "", diags, nil
	}
	return project.With(candidate), candidate.Declared.Name, nil, nil
}
