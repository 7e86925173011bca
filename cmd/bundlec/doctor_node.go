package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/bundlec/bundlec/compiler/npm"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/supervise"
)

// checkNode warns if a server's packages ask for another Node than the one on the PATH. Like
// npm, it takes that for advice. A server with a PATH of its own may find a bundle's node, which must not be run.
func checkNode(ctx context.Context, l *supervise.Launcher, s *manifest.Server) []string {
	dir := s.PackagesDir
	if dir == "" && s.Bundle != "" && ir.Joined(&s.ServerSpec).Uses(template.Root) {
		dir = manifest.BundleDir(s.Bundle)
	}
	if dir == "" || s.Env["PATH"] != nil || !slices.Contains([]string{"node", "npm", "pnpm", "yarn"}, s.Command.String()) {
		return nil
	}
	// Other checks report a node that is missing, and a folder that is damaged.
	node, nodeErr := l.Environ.LookPath("node", "")
	folder, folderErr := l.Artifact.Folder(dir)
	if nodeErr != nil || folderErr != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, node, "--version").Output()
	if err != nil {
		return []string{fmt.Sprintf("node --version failed: %v", err)}
	}
	version := strings.TrimSpace(string(output))
	unmet := npm.UnmetEngines(os.DirFS(l.Artifact.Dir), folder, version)
	if unmet == nil {
		return nil
	}
	return []string{fmt.Sprintf("Node is %s, but %s; put a Node that fits first on the PATH", version, text.JoinFirst(unmet, 3))}
}
