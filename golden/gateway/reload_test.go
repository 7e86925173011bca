//go:build unix

package gateway

import (
	"os"
	"regexp"
	"slices"
	"syscall"
	"testing"

	gt "github.com/bundlec/bundlec/golden/gateway/gatewaytest"
)

func TestReloadKeepsUnchangedServersAndCallsInFlight(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			same := gt.Mock(t, "-era", gt.Legacy)
			p := gt.NewProject(t, gt.Map{"same": same, "s": gt.Mock(t, "-era", gt.Modern, "-label", "old ")})
			w := p.Serve("--log-level", "info")
			c := w.Connect(gt.Options{Era: era})
			keptPID, oldPID := c.Call("same__pid", nil), c.Call("s__pid", nil)
			inFlight := c.Begin("s__wait", gt.Args{File: "go", Text: "finished"})
			awaitWords(t, p, "go.log", 1)

			p.Build(gt.Map{"mcp_servers": gt.Map{"same": same, "s": gt.Mock(t, "-era", gt.Modern, "-label", "new "), "added": gt.Mock(t)}})
			w.AwaitLog("reloaded")
			c.AwaitNotice("tools changed")
			equal(t, c.Call("s__echo", gt.Args{Text: "x"}), "new x")
			gt.Eventually(t, "the added server is listed", func() bool { return slices.Contains(c.Names(), "added__do") })

			p.Write("go", "")
			equal(t, <-inFlight, "finished")
			awaitDeath(t, oldPID)
			equal(t, c.Call("same__pid", nil), keptPID)
		})
	}
}

func TestChangedCodeRestartsItsServer(t *testing.T) {
	t.Parallel()
	p := bundled(t, `echo one >>versions`)
	w := p.Serve("--log-level", "info").Initialize()
	w.Call("s__do", nil)
	p.Write("plugin/run.sh", "#!/bin/sh\necho two >>versions\nexec \"$@\"\n")
	p.MustRun("build")
	w.AwaitLog("reloaded")
	w.Call("s__do", nil)
	equal(t, p.Words("versions"), []string{"one", "two"})
}

func TestFirstCallRightAfterARebuildRunsTheNewBuild(t *testing.T) {
	t.Parallel()
	p := bundled(t, `echo one >>versions`)
	w := p.Serve().Initialize()
	p.Write("plugin/run.sh", "#!/bin/sh\necho two >>versions\nexec \"$@\"\n")
	p.MustRun("build")
	contains(t, w.Call("s__do", nil), `"result"`)
	equal(t, p.Words("versions"), []string{"two"})
}

// replaceDist moves another folder into the place of dist.
func replaceDist(t *testing.T, p *gt.Project, with string) {
	check(t, os.Rename(p.Path("dist"), p.Path("old")))
	check(t, os.Rename(p.Path(with), p.Path("dist")))
}

func TestDamagedBuildIsNotLoadedUntilItIsMended(t *testing.T) {
	t.Parallel()
	p := gt.NewProject(t, gt.Map{"old": gt.Mock(t)})
	w := p.Serve()
	c := w.Connect(gt.Options{Era: gt.Legacy})
	p.Write("bundles.jsonnet", gt.JSON(gt.Map{"mcp_servers": gt.Map{"new": gt.Mock(t)}}))
	p.MustRun("build", "-o", "next")
	settings := p.Read("next/settings.json")
	p.Write("next/settings.json", "damaged")
	replaceDist(t, p, "next")
	w.AwaitLog("settings.json")
	equal(t, c.Names(), []string{"old__do"})

	p.Write("dist/settings.json", settings)
	w.Signal(syscall.SIGHUP)
	c.AwaitNotice("tools changed")
	equal(t, c.Names(), []string{"new__do"})
}

func TestSIGHUPVerifiesAgain(t *testing.T) {
	t.Parallel()
	p := gt.NewProject(t, gt.Map{"s": gt.Mock(t, "-era", gt.Legacy)})
	w := p.Serve("--log-level", "info")
	c := w.Connect(gt.Options{Era: gt.Legacy})
	pid := c.Call("s__pid", nil)
	w.Signal(syscall.SIGHUP)
	w.AwaitLog("reloaded")
	p.Write("dist/stray", "")
	w.Signal(syscall.SIGHUP)
	w.AwaitLog("stray")
	equal(t, c.Call("s__pid", nil), pid)
}

func TestExpectDigest(t *testing.T) {
	t.Parallel()
	p := gt.NewProject(t, gt.Map{"reviewed": gt.Mock(t)})
	digest := regexp.MustCompile(`sha256:\w+`).FindString(p.Read("dist/manifest.json"))
	w := p.Serve("--expect-digest", digest)
	c := w.Connect(gt.Options{Era: gt.Legacy})

	p.Build(gt.Map{"mcp_servers": gt.Map{"other": gt.Mock(t)}})
	w.AwaitLog("not the expected " + digest)
	equal(t, c.Names(), []string{"reviewed__do"})
	p.MustFail("not the expected", "serve", "--expect-digest", digest)
	equal(t, p.Run("serve", "--expect-digest", "").ExitCode, 2)
}
