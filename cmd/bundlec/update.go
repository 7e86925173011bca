package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/compiler"
	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/diff"
	"github.com/bundlec/bundlec/ir/lockfile"
)

func (a *app) updateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update [NAME...]",
		Short: "Move pins forward and print what changes",
		Long: `Resolve the named bundles and bases again, or all of them, write the lock, and show what
changed, with the changed lines.

A name is a bundle's, a base's, or a marketplace's for all bundles from it. Branches,
tags, archives and vendored packages move to what they now stand for. The
artifact stays as it is until the next build.`,
		Example: `  bundlec update
  bundlec update powers --format markdown`,
		ValidArgsFunction: a.completeBundles(cobra.ShellCompDirectiveNoFileComp),
	}
	flags := newReviewFlags(cmd)
	a.configFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		a.open.UpdateBase = func(base string) bool { return len(names) == 0 || slices.Contains(names, base) }
		return a.changeProject(cmd.Context(), func(project *compiler.Project) error {
			return a.update(cmd.Context(), project, names, flags)
		})
	}
	return cmd
}

func (a *app) update(ctx context.Context, project *compiler.Project, names []string, flags *reviewFlags) error {
	bundles := bundlesNamed(project, names)
	if err := checkUpdatable(project.Config, names, bundles); err != nil {
		return err
	}
	selected := func(bundle string) bool { return len(names) == 0 || slices.Contains(bundles, bundle) }
	opts := compiler.Options{Progress: a.progress()}
	result, err := project.Update(ctx, opts, selected)
	if err := a.reportResult(result, err); err != nil {
		return err
	}
	report := diff.Compare(project.Lock, result.Lock)
	if !flags.summary {
		var opened openArtifacts
		defer opened.close()
		before, after := compiler.Side{Lock: project.Lock}, compiler.Side{Lock: result.Lock}
		if report, err = project.Review(ctx, opts, before, after, opened.builtIn(project.Dir)); err != nil {
			return err
		}
	}
	if err := a.printReport(report, flags.format); err != nil {
		return err
	}
	if flags.format == "text" {
		a.noteLockWritten(result)
	}
	return nil
}

// checkUpdatable refuses a name that is unknown, or that of a bundle which has no pin of its own to move.
func checkUpdatable(cfg *config.Config, names, bundles []string) error {
	for _, b := range cfg.Bundles {
		if b.InBase != "" && slices.Contains(names, b.Name) && !slices.Contains(names, b.InBase) {
			return fmt.Errorf("bundle %q lies in the base %q, and moves with it; run: bundlec update %[2]s", b.Name, b.InBase)
		}
	}
	return checkBundleNames(cfg, slices.DeleteFunc(slices.Clone(bundles), func(name string) bool { return cfg.Base(name) != nil }))
}

// bundlesNamed replaces each name that only a marketplace has by its bundles'.
func bundlesNamed(project *compiler.Project, names []string) []string {
	var bundles []string
	for _, name := range names {
		var listed []string
		for _, b := range project.Config.Bundles {
			if b.Marketplace.Value == name {
				listed = append(listed, b.Name)
			}
		}
		if len(listed) == 0 || slices.Contains(bundleNames(project.Config), name) {
			listed = []string{name}
		}
		bundles = append(bundles, listed...)
	}
	return bundles
}

func (a *app) noteLockWritten(result *compiler.Result) {
	next := "build"
	if len(result.Program.Targets) > 0 { // A build alone would leave the hosts behind.
		next = "install"
	}
	if result.LockWritten {
		fmt.Fprintf(a.stdout, "\nWrote %s. Review it, then run bundlec %s.\n", lockfile.FileName, next)
	}
}
