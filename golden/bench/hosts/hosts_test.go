//go:build bench && linux

// Package hosts measures a build beside the hosts' own installers.
package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bundlec/bundlec/golden/e2e/hosts/realhost"
	"github.com/bundlec/bundlec/golden/harness"
)

// The hosts only install here, so they start none of the corpus's servers or hooks.
func TestTwenty(t *testing.T) {
	repository := filepath.Join(harness.Corpus(t), "wshobson-agents")
	twenty := strings.Fields(harness.ReadFile(t, filepath.Join(harness.CorpusSource(t), "twenty.txt")))
	name := realhost.Decode[struct{ Name string }](t, harness.ReadFile(t, filepath.Join(repository, ".claude-plugin", "marketplace.json"))).Name

	config := fmt.Sprintf("marketplace \"w\" { path = %q }\n", repository)
	codex, claude := `codex plugin marketplace add "$1"`, `claude plugin marketplace add "$1"`
	for _, plugin := range twenty {
		config += fmt.Sprintf("bundle %q { marketplace = \"w\" }\n", plugin)
		codex += fmt.Sprintf("\ncodex plugin add %s@%s", plugin, name)
		claude += fmt.Sprintf("\nclaude plugin install %s@%s", plugin, name)
	}
	// Every trial has a new home and workspace, and the clock runs inside the isolation.
	cold := func(script, config string) func() time.Duration {
		return func() time.Duration {
			m := realhost.New(t)
			if err := os.WriteFile(filepath.Join(m.Workspace, "bundles.hcl"), []byte(config), 0o644); err != nil {
				t.Fatal(err)
			}
			syscall.Sync()
			timed := "start=${EPOCHREALTIME/./}\n{\n" + script + "\n} >&2\necho $(( ${EPOCHREALTIME/./} - start ))"
			microseconds, err := strconv.Atoi(strings.TrimSpace(m.Run(`bash -ec "$1" bash "$2"`, timed, repository)))
			if err != nil {
				t.Fatal(err)
			}
			return time.Duration(microseconds) * time.Microsecond
		}
	}
	times := harness.Interleave(5, cold(codex, ""), cold(claude, ""), cold("bundlec build", config),
		cold("bundlec build", config+"target \"claude\" {}\ntarget \"codex\" {}\n"), cold(strings.ReplaceAll(codex, "codex ", "codex-npm "), ""))
	harness.ReportRatio(t, "twenty, cold, against Codex from npm", times[2], times[4], 1.0/20)
	harness.ReportRatio(t, "twenty, cold, against Codex's bare binary", times[2], times[0], 1.0/20)
	harness.ReportRatio(t, "twenty, cold, against Claude Code", times[2], times[1], 1.0/50)
	t.Logf("with targets for both hosts as well: %v", times[3].Round(time.Microsecond))
}
