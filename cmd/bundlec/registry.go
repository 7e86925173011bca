package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/backends/oci"
	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/compiler/npm"
	"github.com/bundlec/bundlec/compiler/ociclient"
	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/interpreter"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
	"github.com/bundlec/bundlec/ir/trust"
)

func (a *app) pushCommand() *cobra.Command {
	var (
		client   ociclient.Client
		base     string
		gateways []string
	)
	cmd := &cobra.Command{
		Use:   "push REF [DIR]",
		Short: "Upload the artifact to an OCI registry",
		Long: `Verify the artifact in DIR (dist by default), upload it, and print its reference by
digest. Credentials are those of "docker login" or "podman login".

With --base, upload a runnable, non-root image of that base, the gateway and the
artifact. No container engine is needed. A base given by tag is resolved once, and
the image records its digest.`,
		Example: `  bundlec push registry.example/team/tools:v1
  bundlec push registry.example/team/gateway:v1 --base node:22-slim@sha256:DIGEST`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeDirAt(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if base == "" && (gateways != nil || cmd.Flags().Changed("base")) {
				return cli.Usagef("a runnable image needs --base IMAGE")
			}
			return withVerified(cmd.Context(), args[1:], func(v verifiedArtifact) (err error) {
				var runtime *ociclient.Runtime
				if base != "" {
					runtime = &ociclient.Runtime{Base: base}
					if runtime.Gateways, err = readGateways(gateways, vendoredFor(v.lock)); err != nil {
						return err
					}
				}
				result, err := client.Push(cmd.Context(), args[0], v.contents(cmd.Context()), runtime)
				return a.printTransfer("Pushed", result, err)
			})
		},
	}
	cmd.Flags().StringVar(&base, "base", "", "make a runnable image on top of `IMAGE`")
	cmd.Flags().StringArrayVar(&gateways, "gateway", nil, "the static Linux gateway `FILE` for the image, once per architecture (default: the installed one)")
	plainHTTPFlag(cmd, &client)
	return cmd
}

const gatewayAdvice = "pass --gateway with bundlec-gateway from a Linux release archive, or build one with CGO_ENABLED=0 GOOS=linux"

// vendoredFor returns the platforms on which all of a lock's packages run, or nil if they run anywhere.
func vendoredFor(lock *lockfile.Lock) []string {
	platforms := npm.VendoredFor(lock)
	for _, server := range lock.AllServers() {
		if server.Packages == nil || server.Packages.Ecosystem != ir.Python {
			continue
		}
		served := interpreter.Platforms(server.Packages.Environments)
		platforms = slices.DeleteFunc(served, func(p string) bool { return platforms != nil && !slices.Contains(platforms, p) })
	}
	return platforms
}

// readGateways loads the gateways for an artifact that runs on platforms, or
// anywhere if that is nil.
func readGateways(paths, platforms []string) ([]oci.Gateway, error) {
	if paths == nil {
		installed, err := installedGateway()
		if err != nil {
			return nil, err
		}
		paths = []string{installed}
	}
	var gateways []oci.Gateway
	for _, path := range paths {
		binary, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		gateway, err := oci.NewGateway(binary)
		if err != nil {
			return nil, fmt.Errorf("cannot put %s in an image: %w; %s", path, err, gatewayAdvice)
		}
		if platform := "linux/" + gateway.Arch; platforms != nil && !slices.Contains(platforms, platform) {
			return nil, fmt.Errorf("the artifact has native packages for %s only; add %q to the config's platforms and build again", strings.Join(platforms, ", "), platform)
		}
		gateways = append(gateways, gateway)
	}
	return gateways, nil
}

// installedGateway prefers the one beside this program, which is of the same release.
func installedGateway() (string, error) {
	const name = "bundlec-gateway"
	self, _ := os.Executable() // without it, only the path is searched
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New(name + " is not installed; " + gatewayAdvice)
}

const maxPullAttempts = 5

func (a *app) pullCommand() *cobra.Command {
	var (
		client  ociclient.Client
		dir     string
		trusted cli.TrustFlags
	)
	cmd := &cobra.Command{
		Use:   "pull REF -o DIR",
		Short: "Download an artifact from an OCI registry",
		Long: `Download the artifact that "bundlec push" uploaded, alone or in a runnable image, and
print its reference by digest. Every file is checked on the way in. DIR is replaced
whole, and only if it is empty or holds an artifact and nothing else. An artifact
that --expect-digest or --trust-key refuses leaves DIR as it was.`,
		Example: `  bundlec pull registry.example/team/tools:v1 -o tools
  bundlec pull registry.example/team/tools@sha256:DIGEST -o /srv/tools
  bundlec pull registry.example/team/tools:latest -o /srv/tools --trust-key signing.pub`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			policy, err := trusted.Policy()
			if err != nil {
				return err
			}
			registerArtifact(cmd.Context(), dir)
			defer registerArtifact(cmd.Context(), dir)
			result, err := pull(cmd.Context(), client, args[0], policy, dir)
			// When an overlapping pull finished first, the tag may have moved, so it is read again.
			for attempt := 1; attempt < maxPullAttempts && errors.Is(err, output.ErrReplaced); attempt++ {
				result, err = pull(cmd.Context(), client, args[0], policy, dir)
			}
			return a.printTransfer("Pulled", result, err)
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "write the artifact to `DIR`")
	trusted.Add(cmd.Flags())
	_, _ = cmd.MarkFlagRequired("output"), cmd.MarkFlagDirname("output") // fails only for an unknown flag
	plainHTTPFlag(cmd, &client)
	return cmd
}

func pull(ctx context.Context, client ociclient.Client, reference string, policy trust.Policy, dir string) (ociclient.Result, error) {
	stage, err := output.NewStage(dir)
	if err != nil {
		return ociclient.Result{}, err
	}
	defer stage.Close()
	result, err := client.Pull(ctx, reference, policy, func(f tree.File) error { return stage.Put(tree.Tree{f}) })
	if err == nil {
		_, err = stage.Commit()
	}
	return result, err
}

// plainHTTPFlag adds --plain-http.
func plainHTTPFlag(cmd *cobra.Command, client *ociclient.Client) {
	cmd.Flags().BoolVar(&client.PlainHTTP, "plain-http", false, "allow a registry without TLS on another machine")
}

// printTransfer prints the result of a push or a pull. The reference is alone on
// stdout, for scripts.
func (a *app) printTransfer(verb string, result ociclient.Result, err error) error {
	if errors.Is(err, ociclient.ErrReference) {
		return cli.Usagef("%w", err)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "%s the artifact %s\n", verb, result.Artifact)
	if result.Base != "" {
		fmt.Fprintf(a.stderr, "To make the same image again, use --base %s\n", result.Base)
	}
	_, err = fmt.Fprintln(a.stdout, result.Reference)
	return err
}
