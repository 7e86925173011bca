// Package python finds an interpreter for a tree of wheels, and has it compile bytecode.
// It runs the interpreter unconfined, and so never on a package's code.
package python

import (
	"context"
	"errors"
	"iter"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/bundlec/bundlec/ir/interpreter"
)

// probeTimeout keeps an interpreter that hangs from hiding those after it.
const probeTimeout = 10 * time.Second

// Interpreter is a Python on this machine.
type Interpreter struct {
	// Path is the program itself, and no shim.
	Path string
	// Environment is in the form of ir.Packages.Environments.
	Environment string

	environ []string
}

// Search says where interpreters may come from.
type Search struct {
	// Environ is the user's environment. A server's could be its bundle's choice.
	Environ []string
	// Getenv reads Environ.
	Getenv func(name string) string
	// OnPath returns each program of a name on its PATH, in order.
	OnPath func(name string) iter.Seq[string]
	// MayRun reports whether a program can be trusted to run unconfined.
	MayRun func(program string) bool
}

// Find returns the first interpreter whose environment is among those served. It asks each
// what it is, since a name may lead to a shim that fails, or to a build for another processor.
func (s Search) Find(ctx context.Context, served []string) (*Interpreter, error) {
	unserved := &UnservedError{served: served}
	for _, command := range s.commands(interpreter.Versions(served)) {
		if !s.MayRun(command[0]) {
			continue
		}
		found, err := s.probe(ctx, command[0], command[1:])
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			unserved.broken = append(unserved.broken, command[0])
		case slices.Contains(served, found.Environment):
			return found, nil
		default:
			unserved.found = append(unserved.found, found)
		}
	}
	return nil, unserved
}

// commands returns what may start an interpreter: the user's default, and then each version, newest first.
func (s Search) commands(versions []string) (all [][]string) {
	add := func(programs iter.Seq[string], options ...string) {
		for program := range programs {
			all = append(all, append([]string{program}, options...))
		}
	}
	add(s.OnPath("python3"))
	add(s.OnPath("python"))
	for _, version := range slices.Backward(versions) {
		add(s.OnPath("python" + version))
		if runtime.GOOS == "windows" {
			add(s.OnPath("py"), "-"+version)
		}
		add(slices.Values(s.installedByUV(version)))
	}
	return all
}

func (s Search) probe(ctx context.Context, program string, options []string) (*Interpreter, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// A shim may be a batch file, which would mangle a program in an argument.
	cmd := isolated(ctx, s.Environ, program, options, "-")
	cmd.Stdin = strings.NewReader(interpreter.Probe)
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	environment, path, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	if strings.Count(environment, "/") != 2 || !filepath.IsAbs(path) {
		return nil, errors.New("it does not answer as Python does")
	}
	return &Interpreter{Path: path, Environment: environment, environ: s.Environ}, nil
}

// isolated returns a command that loads nothing but the standard library. It starts beside
// the program, since a shim obeys files in the folder where it starts, such as the workspace.
func isolated(ctx context.Context, environ []string, program string, options []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, slices.Concat(options, []string{"-I", "-S"}, args)...)
	cmd.Env, cmd.Dir = append([]string{}, environ...), filepath.Dir(program)
	cmd.WaitDelay = time.Second // A shim's child may keep the pipes open.
	return cmd
}
