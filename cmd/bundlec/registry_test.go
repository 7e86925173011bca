package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
)

func TestImageNeedsAPlatformThatEveryTreeOfWheelsServes(t *testing.T) {
	lock := &lockfile.Lock{Servers: lockfile.Servers{MCPServers: map[string]*lockfile.MCPServer{}}}
	for _, step := range []struct{ environments, want []string }{
		{[]string{"linux/amd64/3.12", "linux/amd64/3.13", "linux/arm64/3.12"}, []string{"linux/amd64", "linux/arm64"}},
		{[]string{"darwin/arm64/3.12", "linux/arm64/3.13"}, []string{"linux/arm64"}},
		{[]string{"windows/amd64/3.12"}, []string{}},
	} {
		packages := &ir.Packages{Ecosystem: ir.Python, Environments: step.environments}
		lock.MCPServers[step.environments[0]] = &lockfile.MCPServer{Launch: lockfile.Launch{Packages: packages}}
		if diff := cmp.Diff(step.want, vendoredFor(lock)); diff != "" {
			t.Errorf("with %v (-want +got):\n%s", step.environments, diff)
		}
	}
}
