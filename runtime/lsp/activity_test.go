package lsp

import (
	"os"
	"strconv"
	"testing"
	"time"
)

func TestActivityGivesUp(t *testing.T) {
	a := activity{running: func() bool { return true }, until: time.Now().Add(time.Hour)}
	if before := time.Now(); a.idleAt().Before(before.Add(rest)) || a.outlasted() {
		t.Errorf("with time to spare: %+v", a)
	}
	a.until = a.seen
	if seen := a.seen; !a.idleAt().Equal(seen.Add(rest)) || !a.outlasted() {
		t.Errorf("with no time left: %+v", a)
	}
}

func TestRunningInPS(t *testing.T) {
	if _, err := os.Stat("/bin/ps"); err != nil {
		t.Skip(err)
	}
	// The ps that answers is in our group, and running.
	if !runningInPS(strconv.Itoa(os.Getpid())) || runningInPS("none") {
		t.Error("it does not tell our group from one that does not exist")
	}
}
