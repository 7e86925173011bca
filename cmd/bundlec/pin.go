package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/compiler"
	"github.com/bundlec/bundlec/compiler/diff"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/gateway/upstream"
	"github.com/bundlec/bundlec/runtime/supervise"
)

func (a *app) pinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pin [SERVER...]",
		Short: "Record in the lock what servers run and which tools they offer",
		Long: `Pin the named servers, or all of them. A server is named by its key, by BUNDLE:KEY or
by its prefix.

First the packages of launchers such as npx and uvx are resolved, with npm or uv, and
a bundle's own are read from its package-lock.json or bun.lock. Then each MCP server
is started, which runs its code, and its tools, prompts and resources go into the
lock. It is started again to learn what clients with other capabilities are offered.
From the next build on, the gateway withholds whatever differs from the lock.

A server's first pins are counted, and later changes to them are shown in full.
A server that cannot be reached keeps its old pins, and the exit code is 1.`,
		Example: `  bundlec pin
  bundlec pin github`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, servers []string) error {
			return a.changeProject(cmd.Context(), func(project *compiler.Project) error {
				registerArtifact(cmd.Context(), manifest.DefaultDir)
				opts := compiler.Options{Progress: a.progress()}
				result, pinned, err := project.Pin(cmd.Context(), opts, servers, surveyIn(project.Dir))
				for _, p := range pinned {
					fmt.Fprintf(a.stdout, "Pinned %s: %s, %s\n", text.Line(p.Server), text.Count(len(p.Tools), "tool"), text.Count(len(p.Prompts), "prompt"))
				}
				if err == nil && result.Lock != nil {
					err = a.printReport(diff.Compare(project.Lock, result.Lock).FoldNew(), "text")
					a.noteLockWritten(result)
				}
				return a.reportResult(result, err)
			})
		},
	}
	a.configFlags(cmd)
	return cmd
}

// surveyIn starts servers as a gateway in the project's folder would.
func surveyIn(projectDir string) compiler.Survey {
	return func(ctx context.Context, dir string, server *manifest.MCPServer) (pins *ir.Pins, skipped []error, err error) {
		err = withLauncher(dir, func(l *supervise.Launcher) error {
			l.TemporaryFor = filepath.Join(projectDir, manifest.DefaultDir)
			pins, skipped, err = upstream.Pin(ctx, l, server, cli.Version())
			return err
		})
		return pins, skipped, err
	}
}
