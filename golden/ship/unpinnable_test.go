package ship

import (
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

func TestABuildRepeatsWhyPinFoundNoPackages(t *testing.T) {
	t.Parallel()
	const config = wordsByUVX + `platforms = ["linux/amd64"]`
	p, release := withStandInUV(t, config)
	p.Write("../bin/uv", strings.NewReplacer("*windows*", "*linux*", "for Windows", "at $UV_DEFAULT_INDEX").Replace(standInUV))
	const reason = "words has no wheels at"
	harness.WantIn(t, p.MustRun("pin").Stderr, reason)
	harness.WantNotIn(t, p.Read("bundles.lock.json"), "127.0.0.1")
	built := p.MustRun("build", "--locked").Stderr
	harness.WantIn(t, built, "floating-launcher", reason)
	harness.WantNotIn(t, built, "run: bundlec pin")

	p.Write("bundles.hcl", strings.Replace(config, `["words"]`, `["words==2"]`, 1))
	p.MustFail("unpinnable", "build", "--locked")
	harness.WantIn(t, p.MustRun("inspect").Stderr, "run: bundlec pin")

	p.Write("bundles.hcl", config)
	p.Write("../bin/uv", standInUV)
	release("1.0")
	p.MustRun("pin")
	p.MustRun("build", "--locked", "--strict")
	harness.WantNotIn(t, p.Read("bundles.lock.json"), "unpinnable")
}
