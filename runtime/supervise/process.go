package supervise

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bundlec/bundlec/ir/backoff"
	"github.com/bundlec/bundlec/ir/template"
)

// StderrWait is how long a child's stderr is still read after it has ended, before Done is closed.
const StderrWait = 700 * time.Millisecond

// Process is a child and all its descendants. When the child ends, so do they.
type Process struct {
	// Stdin and Stdout are pipes. Stdout can be read to its end after the process
	// has ended; Stop closes both.
	Stdin, Stdout *os.File

	launch *Launch
	cmd    *exec.Cmd
	group  group
	stderr tail

	exited        chan struct{} // closed when the child has ended, and diedOfSIGTERM is set
	diedOfSIGTERM bool
	done          chan struct{} // closed when its stderr has been read too
	terminating   chan struct{} // closed by terminate
	terminate     func()
	gone          chan struct{} // closed when its descendants have ended too
}

// group is the system's handle on a child and its descendants.
type group interface {
	// terminate asks every process to end, and reports whether the system has a way to ask.
	terminate() bool
	// empty reports whether no process is left to wait for.
	empty() bool
	// kill ends whatever is left, and is the last use of the group.
	kill()
}

func newProcess(launch *Launch) *Process {
	p := &Process{
		launch: launch,
		exited: make(chan struct{}), done: make(chan struct{}), terminating: make(chan struct{}), gone: make(chan struct{}),
	}
	p.terminate = sync.OnceFunc(func() { close(p.terminating) })
	return p
}

// Start runs the server's command. The launch is closed when the process has
// ended, or at once if it cannot start.
func (l *Launch) Start() (*Process, error) {
	p, err := l.start()
	if err != nil {
		l.Close()
	}
	return p, l.RedactError(err)
}

// childEnviron returns the environment of the server's process.
func (l *Launch) childEnviron() Environ {
	env := append(l.environ.narrow(l.server.PassEnv), l.indexEnviron()...)
	if l.confined != nil {
		env = l.confined.environ(env)
	}
	for _, name := range slices.Sorted(maps.Keys(l.server.Env)) {
		env = append(env, name+"="+l.Expand(l.server.Env[name]))
	}
	return env
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// command returns the server's command, which still lacks its standard streams.
func (l *Launch) command() (*exec.Cmd, error) {
	env := l.childEnviron()
	dir := l.Path(l.server.Cwd)
	if !isDir(dir) {
		return nil, fmt.Errorf("its working directory %s is not a folder", dir)
	}
	command := l.Expand(l.server.Command)
	if l.python != nil {
		command = l.python.Path
	}
	if command == "" {
		return nil, errors.New("its command is empty")
	}
	program, err := env.LookPath(command, dir)
	if err != nil {
		return nil, err
	}
	// A server finds its dependencies' programs, as under npx. This follows the
	// search for its own, so that no package can stand in for node. A Python tree's
	// bootstrap does the same.
	if packages, ok := l.folders[template.Packages]; ok && l.python == nil {
		env = env.searchingFirst(filepath.Join(packages, "node_modules", ".bin"))
	}
	cmd := exec.Command(program, l.args()...)
	cmd.Env, cmd.Dir = env, dir
	return cmd, nil
}

func (l *Launch) start() (*Process, error) {
	// A script that was just copied stays busy while a child that another goroutine
	// forked meanwhile still has it open (golang.org/issue/22315).
	retry := backoff.Policy{Min: time.Millisecond, Max: time.Second}
	for delay := retry.Min; ; delay = retry.Next(delay) {
		cmd, err := l.command()
		if err != nil {
			return nil, err
		}
		p, err := startProcess(l, cmd)
		if !errors.Is(err, syscall.ETXTBSY) || delay == retry.Max {
			return p, err
		}
		time.Sleep(delay)
	}
}

func startProcess(launch *Launch, cmd *exec.Cmd) (*Process, error) {
	// The pipes are ours, because Cmd.Wait would close its own before they are read.
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)

	p := newProcess(launch)
	p.Stdin, p.Stdout = stdin, stdout
	p.cmd = cmd
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = childIn, childOut, childErr
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		p.group, err = startGroup(p.cmd, launch, stdout, stderr)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	go p.watchChild(stderr)
	go p.endGroup(stderr)
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func (p *Process) shutdownTimeout() time.Duration { return p.launch.server.ShutdownTimeout() }

func (p *Process) watchChild(stderr *os.File) {
	drained := make(chan struct{})
	go func() {
		p.readStderr(stderr)
		close(drained)
	}()
	p.reap()
	closesWithin(drained, StderrWait)
	close(p.done)
}

func (p *Process) reap() {
	_ = p.cmd.Wait() // ProcessState has the outcome
	status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	p.diedOfSIGTERM = ok && status.Signal() == syscall.SIGTERM
	close(p.exited)
}

// endGroup ends the child on request, and its descendants in any case. The real
// server is often one of those, under a wrapper, so they get the same time to save.
// SIGTERM is sent only once, because many programs give up saving on a second one.
func (p *Process) endGroup(pipes ...*os.File) {
	select {
	case <-p.exited:
	case <-p.terminating:
	}
	if p.group.terminate() {
		p.awaitGroup()
	}
	if !p.groupEnded() {
		p.logForcedStop("server killed: it did not stop in time")
	}
	p.group.kill()
	<-p.done
	closeAll(pipes...)
	p.launch.Close()
	close(p.gone)
}

func (p *Process) groupEnded() bool { return closed(p.exited) && p.group.empty() }

func (p *Process) awaitGroup() {
	deadline := time.Now().Add(p.shutdownTimeout())
	p.Wait(p.shutdownTimeout())
	poll := backoff.Policy{Min: time.Millisecond, Max: 100 * time.Millisecond}
	for delay := poll.Min; !p.groupEnded() && time.Now().Before(deadline); delay = poll.Next(delay) {
		time.Sleep(delay)
	}
}

func (p *Process) logForcedStop(message string) {
	p.launch.log.Warn(message, "shutdown_timeout_ms", p.shutdownTimeout().Milliseconds())
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says how the process ended, with its last lines of stderr. It is nil until then.
func (p *Process) Err() error {
	if !closed(p.done) {
		return nil
	}
	return p.Explain(fmt.Errorf("the process ended (%s)", p.cmd.ProcessState))
}

// Explain returns err redacted, and followed by the last lines of stderr and any Advice.
func (p *Process) Explain(err error) error {
	if err == nil {
		return nil
	}
	failure := p.stderr.String() + "\n" + err.Error()
	err = p.launch.RedactError(err)
	if lines := p.Tail(); lines != "" {
		err = fmt.Errorf("%w; its last output on stderr:\n  %s", err, strings.ReplaceAll(lines, "\n", "\n  "))
	}
	return p.launch.withAdvice(err, failure)
}

// Tail returns the last lines of stderr, redacted and safe for a terminal.
func (p *Process) Tail() string { return p.stderr.lines(p.launch.Redactor) }

// Stop closes stdin, gives the child the shutdown timeout to end by itself, and
// goes on as Terminate does. A server may save at either step, and one that saves
// when its input ends seldom survives a signal.
func (p *Process) Stop() {
	p.Stdin.Close()
	overdue := !closesWithin(p.exited, p.shutdownTimeout())
	p.Terminate()
	if overdue && p.diedOfSIGTERM {
		p.logForcedStop("server terminated: it did not stop in time when its input ended")
	}
}

// Terminate asks the group to end, kills it after the shutdown timeout, and
// returns when it is gone. Like Stop, it may be called at any time, and again.
func (p *Process) Terminate() {
	p.Stdin.Close()
	p.terminate()
	<-p.gone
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
