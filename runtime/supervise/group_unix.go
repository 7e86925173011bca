//go:build unix

package supervise

import (
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// guardScript leads a process group and kills it when its stdin closes, which
// the kernel sees to even if we are killed outright.
const guardScript = `trap "" HUP INT TERM; read _; kill -s KILL 0`

// group is a process group.
type group struct {
	guard    *exec.Cmd // nil on a system with no shell
	lifeline io.Closer

	mu sync.Mutex
	id int // zero once killed, since the number may then be given to another
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	g := new(group)
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env, guard.Dir, guard.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setpgid: true}
	if lifeline, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		g.guard, g.lifeline, g.id = guard, lifeline, guard.Process.Pid
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	if g.guard == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

func (g *group) kill() {
	g.signal(syscall.SIGKILL)
	if g.guard != nil {
		g.lifeline.Close()
		_ = g.guard.Wait() // it was killed, as intended
	}
}

func (g *group) signal(sig syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.id != 0 {
		_ = syscall.Kill(-g.id, sig) // fails only if the group is empty
	}
	if sig == syscall.SIGKILL {
		g.id = 0
	}
}
