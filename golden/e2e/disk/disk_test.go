//go:build e2e && linux

// Package disk builds on a real file system that is too small.
package disk

import (
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// The script runs in a mount namespace of its own, where it may mount a tmpfs.
const script = `set -e
mount -t tmpfs -o size=1m tmpfs small
cp -r bundles.hcl kit small
cd small
bundlec build
cp bundles.lock.json ../old.lock

head -c 600000 /dev/zero >kit/big.bin
if bundlec build; then exit 3; fi
bundlec verify
cmp bundles.lock.json ../old.lock
test "$(ls -A | xargs)" = "bundles.hcl bundles.lock.json dist kit"

truncate -s 1000 kit/big.bin
bundlec build
test -f dist/bundles/kit/big.bin
`

func TestFullDisk(t *testing.T) {
	p := harness.NewProject(t, map[string]string{
		"bundles.hcl":           `bundle "kit" { path = "./kit" }`,
		"kit/skills/s/SKILL.md": "---\ndescription: d\n---\n",
		"small/.keep":           "",
	})
	result := harness.Capture(t, p.Command("unshare", "--map-root-user", "--mount", "sh", "-c", script))
	if result.ExitCode != 0 || !strings.Contains(result.Stderr, "which is left as it was: no space left on device") {
		t.Errorf("exit %d\n%s%s", result.ExitCode, result.Stdout, result.Stderr)
	}
}
