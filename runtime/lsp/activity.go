package lsp

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// rest is how long a server must leave the processor alone to count as idle.
const rest = 400 * time.Millisecond

// activity follows a server's use of the processor during one call. Silence
// proves little without it: pyright finds a workspace's files, and gopls runs its
// analysers, for seconds on end and without a word.
type activity struct {
	running func() bool
	// until is when the call stops waiting for the server to rest.
	until time.Time
	seen  time.Time
}

// idleAt looks at the server, and returns the earliest time at which it can count as idle.
func (a *activity) idleAt() time.Time {
	if time.Now().Before(a.until) && a.running() {
		a.seen = time.Now()
	}
	return a.seen.Add(rest)
}

// outlasted reports whether the server was at work when the call gave up on it.
func (a *activity) outlasted() bool { return a.seen.Add(rest).After(a.until) }

// groupIsRunning reports whether any thread in a process's group has a processor
// or waits for one, which unlike time used does not depend on the machine's load.
// Where the system does not tell, it is false.
func groupIsRunning(pid int) bool {
	switch runtime.GOOS {
	case "linux":
		return runningInProc(strconv.Itoa(pid))
	case "windows":
		return false
	}
	return runningInPS(strconv.Itoa(pid))
}

func runningInProc(pid string) bool {
	_, group := readStat("/proc/" + pid)
	processes, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, process := range processes {
		if _, its := readStat(process); its != group {
			continue
		}
		threads, _ := filepath.Glob(process + "/task/*")
		for _, thread := range threads {
			if state, _ := readStat(thread); state == "R" || state == "D" { // D waits for a disk
				return true
			}
		}
	}
	return false
}

// readStat reads "pid (name) state parent group …", in which the name may hold anything.
func readStat(dir string) (state, group string) {
	stat, _ := os.ReadFile(dir + "/stat") // a process may end at any time
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 3 {
		return "", ""
	}
	return fields[0], fields[2]
}

func runningInPS(pid string) bool {
	listing, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "pgid=", "-o", "state=").Output()
	var group string
	var running []string
	for row := range slices.Chunk(strings.Fields(string(listing)), 3) {
		if len(row) == 3 && row[0] == pid {
			group = row[1]
		}
		if len(row) == 3 && strings.HasPrefix(row[2], "R") {
			running = append(running, row[1])
		}
	}
	return slices.Contains(running, group)
}
