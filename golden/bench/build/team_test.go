//go:build bench && linux

package build

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bundlec/bundlec/backends/host"
	gt "github.com/bundlec/bundlec/golden/gateway/gatewaytest"
	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/golden/ship/npmtest"
)

// officialVersion is that of the server-everything which gt.Script installs.
const officialVersion = "2026.8.31"

func npx(args ...string) gt.Map {
	return gt.Map{"command": "npx", "args": append([]string{"-y"}, args...), "connection_timeout_ms": 300_000}
}

func officialServers() gt.Map {
	spec := func(name string) string { return "@modelcontextprotocol/server-" + name + "@" + officialVersion }
	return gt.Map{"everything": npx(spec("everything")), "filesystem": npx(spec("filesystem"), "${workspace}"), "memory": npx(spec("memory"))}
}

func targets(hosts ...string) gt.Map {
	blocks := gt.Map{}
	for _, name := range hosts {
		blocks[name] = gt.Map{}
	}
	return blocks
}

// teamConfig has twelve plugins of the corpus, the official servers and every target.
func teamConfig(t *testing.T) gt.Map {
	marketplaces, bundles := gt.Map{}, gt.Map{}
	for repository, plugins := range map[string][]string{
		"claude-official": {"code-review", "feature-dev", "hookify", "pr-review-toolkit"},
		"codex-official":  {"notion", "vercel"},
		"cursor-official": {"cursor-team-kit"},
		"superpowers":     {"superpowers"},
		"wshobson-agents": {"backend-development", "kubernetes-operations", "python-development", "security-scanning"},
	} {
		marketplaces[repository] = gt.Map{"path": filepath.Join(harness.Corpus(t), repository)}
		for _, plugin := range plugins {
			bundles[plugin] = gt.Map{
				"marketplace": repository,
				"exclude":     []string{"mcp-server:*", "lsp-server:*", "hook-pack:*"}, // nothing of the corpus may run
			}
		}
	}
	return gt.Map{"name": "team", "marketplaces": marketplaces, "bundles": bundles, "mcp_servers": officialServers(), "targets": targets(host.Names()...)}
}

func (b *bench) configure(config gt.Map) {
	b.Write("bundles.jsonnet", gt.JSON(config))
	b.MustRun("pin")
	b.MustRun("build")
}

// artifactSize returns the bytes and the number of the artifact's files.
func (b *bench) artifactSize() (bytes, files int64) {
	err := filepath.Walk(b.Path("dist"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			bytes, files = bytes+info.Size(), files+1
		}
		return err
	})
	if err != nil {
		b.t.Fatal(err)
	}
	return bytes, files
}

// firstResult returns a trial that times a server from its launch to its answer to one call.
func (b *bench) firstResult(tool, program string, args ...string) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		w := gt.Spawn(b.t, b.Command(program, args...))
		answer := w.Initialize().Call(tool, gt.Map{"message": "hi"})
		took := time.Since(start)
		harness.WantIn(b.t, answer, "Echo: hi")
		w.In.Close()
		w.ExitCode()
		return took
	}
}

func TestProjectsWithTheOfficialServers(t *testing.T) {
	servers, team := &bench{Project: harness.NewProject(t, nil), t: t}, &bench{Project: harness.NewProject(t, nil), t: t}
	servers.UseThisMachinesRegistry()
	servers.configure(gt.Map{"name": "servers", "mcp_servers": officialServers(), "targets": targets("claude", "codex")})
	bytes, files := servers.artifactSize()
	harness.ReportCount(t, "three servers, two targets: bytes", bytes, 45e6)
	harness.ReportCount(t, "three servers, two targets: files", files, 1500)

	team.UseThisMachinesRegistry()
	team.Env = append(team.Env, "BUNDLEC_CACHE="+servers.Cache, "npm_config_cache="+filepath.Join(servers.Home, ".npm"))
	team.configure(teamConfig(t))
	bytes, files = team.artifactSize()
	t.Logf("the team's project: %d bytes in %d files (no target)", bytes, files)

	// The round that warms up also unpacks.
	times := harness.Interleave(9,
		team.firstResult("echo", "node", gt.Script(t, "server-everything")),
		team.firstResult("everything__echo", harness.Gateway(t)), servers.build, team.build)
	harness.ReportRatio(t, "first result through the gateway", times[1], times[0], 1.6)
	harness.ReportRatio(t, "three servers, nothing changed", times[2], times[0], 1)
	harness.ReportRatio(t, "the team's project, nothing changed", times[3], times[0], 1)
	harness.ReportMemory(t, "peak memory, the team's project", team.peakKiB, 300)
}

// withGeneratedPackages returns a built project whose one server needs this many
// packages, each about as large as the average one of the official servers.
func withGeneratedPackages(t *testing.T, count int) *bench {
	registry, dependencies := npmtest.New(t), gt.Map{}
	for n := range count {
		name, files := fmt.Sprint("package-", n), map[string]string{}
		for file := range 35 {
			var code strings.Builder
			for line := range 120 {
				fmt.Fprintf(&code, "exports.value%d = lookUp(%q, %d);\n", line, name, (n+1)*(file+1)*line)
			}
			files[fmt.Sprintf("lib/%d/%d.js", file%5, file)] = code.String()
		}
		registry.Publish(gt.JSON(gt.Map{"name": name, "version": "1.0.0"}), files)
		dependencies[name] = "1.0.0"
	}
	registry.Publish(gt.JSON(gt.Map{"name": "server", "version": "1.0.0", "bin": "index.js", "dependencies": dependencies}),
		map[string]string{"index.js": "#!/usr/bin/env node\n"})

	b := &bench{Project: harness.NewProject(t, nil), t: t}
	b.Env = append(b.Env, "npm_config_registry="+registry.URL)
	// pin does not start a language server. To start any other it would write every
	// file of every package and delete them again, which takes longer than all the trials.
	b.configure(gt.Map{"name": "generated", "lsp_servers": gt.Map{"s": npx("server")}, "targets": targets(host.Names()...)})
	if archives, _ := filepath.Glob(b.Path("dist/archives/*")); len(archives) != count+1 {
		t.Fatalf("the artifact has %d archives, want %d", len(archives), count+1)
	}
	return b
}

// freshBuild keeps the lock and the cache, so that neither npm nor the registry is timed.
func (b *bench) freshBuild() time.Duration {
	b.setAside(b.Path("dist"))
	return b.build()
}

func TestTenTimesThePackages(t *testing.T) {
	once, tenfold := withGeneratedPackages(t, 100), withGeneratedPackages(t, 1000)
	times := harness.Interleave(3, once.freshBuild, tenfold.freshBuild, once.build, tenfold.build)
	harness.ReportRatio(t, "ten times the packages", times[1], times[0], 11)
	harness.ReportRatio(t, "ten times the packages, nothing changed", times[3], times[2], 11)
	harness.ReportMemory(t, "peak memory, ten times the packages", tenfold.peakKiB, 300)
}
