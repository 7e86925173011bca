package supervise

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// StopGrace is how long Stop waits at each step. Clients give the gateway
// itself only a few seconds to leave.
const StopGrace = 700 * time.Millisecond

// Process is a child and all its descendants. When the child ends, so do they.
type Process struct {
	// Stdin and Stdout are pipes. Stdout can be read to its end after the process
	// has ended; Stop closes both.
	Stdin, Stdout *os.File

	launch *Launch
	cmd    *exec.Cmd
	group  *group
	stderr tail
	done   chan struct{}
}

func startProcess(launch *Launch, program string, args, env []string, dir string) (*Process, error) {
	// The pipes are ours, because Cmd.Wait would close its own before they are read.
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)

	p := &Process{Stdin: stdin, Stdout: stdout, launch: launch, cmd: exec.Command(program, args...), done: make(chan struct{})}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env, p.cmd.Dir = childIn, childOut, childErr, env, dir
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		p.group, err = startGroup(p.cmd)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	go p.watch(stderr)
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// watch clears away what the child leaves behind. The real server is often among
// that, under a wrapper, so it too is asked first; the end of stderr shows that
// all have gone.
func (p *Process) watch(stderr *os.File) {
	defer stderr.Close()
	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(&p.stderr, stderr) // an error ends it as well
		close(drained)
	}()
	_ = p.cmd.Wait() // ProcessState has the outcome
	p.group.terminate()
	closesWithin(drained, StopGrace)
	p.group.kill()
	p.launch.Close()
	close(p.done)
}

// PID returns the child's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says how the process ended, with its last lines of stderr. It is nil until then.
func (p *Process) Err() error {
	if !closed(p.done) {
		return nil
	}
	return p.Explain(fmt.Errorf("the process ended (%s)", p.cmd.ProcessState))
}

// Explain returns err redacted, and followed by the last lines of stderr.
func (p *Process) Explain(err error) error {
	err = p.launch.RedactError(err)
	if lines := p.Tail(); lines != "" && err != nil {
		return fmt.Errorf("%w; its last output on stderr:\n  %s", err, strings.ReplaceAll(lines, "\n", "\n  "))
	}
	return err
}

// Tail returns the last lines of stderr, redacted and safe for a terminal.
func (p *Process) Tail() string { return p.stderr.lines(p.launch.Redactor) }

// Stop closes stdin, then asks the group to terminate, then kills it, and
// returns when the process has ended. It may be called at any time, and again.
func (p *Process) Stop() {
	p.Stdin.Close()
	if !p.Wait(StopGrace) {
		p.group.terminate()
	}
	if !p.Wait(StopGrace) {
		_ = p.cmd.Process.Kill() // fails only if it has just ended; the group follows it
	}
	<-p.done
	p.Stdout.Close()
}

// Wait reports whether the process ended within the given time.
func (p *Process) Wait(limit time.Duration) bool { return closesWithin(p.done, limit) }

func closesWithin(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
