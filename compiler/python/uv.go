package python

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/source/pyindex"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// uv runs the system's uv in throwaway folders, where it finds no config and no project
// but what it is given. It may neither build a package nor download a Python.
type uv struct {
	index *pyindex.Client
	dir   string
	env   []string
	// interpreter is the path of some CPython, which uv needs whichever version it resolves for.
	interpreter string
}

// startUV makes a folder for uv, which the caller must remove.
func startUV(ctx context.Context, index *pyindex.Client) (*uv, error) {
	if _, err := exec.LookPath("uv"); err != nil {
		return nil, launcher.NotInstalledError{Program: "uv"}
	}
	env, err := index.Environ()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "bundlec-uv-")
	if err != nil {
		return nil, err
	}
	// With a cache of its own, uv sees the index as it is today.
	u := &uv{index: index, dir: dir, env: append(env, "UV_CACHE_DIR="+filepath.Join(dir, "cache"), "UV_NO_CACHE=0",
		"UV_PYTHON_DOWNLOADS=never", "UV_NO_WRAP=1", "NO_COLOR=1", fmt.Sprintf("MACOSX_DEPLOYMENT_TARGET=%d.0", oldestMacOS))}
	if u.interpreter, err = u.findInterpreter(ctx); err != nil {
		os.RemoveAll(dir)
		return nil, err
	}
	return u, nil
}

// findInterpreter is called once. Left to search in each run, uv would be slow, and would
// start the Python of any .venv in a folder above. A free-threaded one will not do, since
// uv would then choose free-threaded wheels for every environment.
func (u *uv) findInterpreter(ctx context.Context) (string, error) {
	found, err := u.run(ctx, nil, "python", "find", "--system", "--no-project", "cpython3+gil")
	switch {
	case err == nil:
		return string(bytes.TrimSpace(found)), nil
	case strings.Contains(err.Error(), "No interpreter found for executable name"): // It does not know "+gil".
		return "", launcher.NotInstalledError{Program: "uv 0.9.8 or later"}
	case strings.Contains(err.Error(), "No interpreter found"):
		return "", launcher.NotInstalledError{Program: "a CPython that is not free-threaded"}
	}
	return "", err
}

// run runs uv in a new folder that holds files, and returns what it prints.
func (u *uv) run(ctx context.Context, files map[string][]byte, args ...string) ([]byte, error) {
	dir, err := os.MkdirTemp(u.dir, "run-")
	if err != nil {
		return nil, err
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, "uv", args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, u.env, &stderr, time.Second
	output, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, u.index.RedactError(fmt.Errorf("uv failed (%w): %s", err, errorSummary(stderr.String())))
	}
	return output, nil
}

var anyURL = regexp.MustCompile("(https?://)(?:[^/\\s]*@)?([^/?\\s`)]+)[^\\s`)]*")

// errorSummary returns uv's error as one line, without the warnings before it. Of a URL it
// keeps the host, since an index may have a token in its path or sign the links to its files.
func errorSummary(stderr string) string {
	if _, after, ok := strings.Cut(stderr, "error: "); ok {
		stderr = after
	}
	return strings.Join(strings.Fields(anyURL.ReplaceAllString(stderr, "$1$2")), " ")
}

// problem is what uv is asked: the lines of two files, and options for its resolver.
type problem struct{ requirements, constraints, options []string }

// candidate is the version of a package that uv chose, with wheels of it.
type candidate struct {
	name, version string
	wheels        []ir.Wheel
}

// solution is what uv chose for an environment.
type solution struct {
	packages []candidate
	pylock   []byte
}

// noSolutionError is uv's account of why requirements cannot be met in an environment.
type noSolutionError struct{ error }

func (e noSolutionError) Unwrap() error { return e.error }

// compile solves a problem for an environment, keeping the versions of another's
// solution where it can.
func (u *uv) compile(ctx context.Context, p problem, env environment, preferred solution) (solution, error) {
	files := map[string][]byte{
		"requirements.in": []byte(strings.Join(p.requirements, "\n")),
		"constraints.in":  []byte(strings.Join(p.constraints, "\n")),
	}
	if preferred.pylock != nil {
		files["pylock.toml"] = preferred.pylock // uv prefers what its output file already has.
	}
	output, err := u.run(ctx, files, append([]string{
		"pip", "compile", "requirements.in", "--constraints=constraints.in", "--only-binary=:all:",
		"--format=pylock.toml", "--output-file=pylock.toml", "--python=" + u.interpreter,
		"--python-platform=" + targets[env.platform].triple, "--python-version=" + env.version,
	}, p.options...)...)
	if err != nil {
		return solution{}, classify(err)
	}
	return parsePylock(output)
}

// classify picks out the failures that say something of the packages, and not of the network or of uv.
func classify(err error) error {
	_, cause, _ := strings.Cut(err.Error(), "cause: ")
	if cause == "" { // An older uv draws an arrow there.
		_, cause, _ = strings.Cut(err.Error(), "▶ ")
	}
	switch {
	case strings.Contains(err.Error(), "No solution found"):
		return noSolutionError{errors.New(text.Summary(cause, 600))}
	case strings.Contains(cause, "URL dependenc"):
		return launcher.Unpinnablef("a dependency comes from git or a URL, and not from an index")
	}
	return err
}

func parsePylock(data []byte) (solution, error) {
	var pylock struct {
		Packages []struct {
			Name, Version string
			Wheels        []struct {
				URL, Path string
				Hashes    struct{ SHA256 string }
			}
		}
	}
	if err := toml.Unmarshal(data, &pylock); err != nil {
		return solution{}, fmt.Errorf("reading uv's output: %w", err)
	}
	s := solution{pylock: data}
	for _, p := range pylock.Packages {
		c := candidate{name: p.Name, version: p.Version}
		for _, w := range p.Wheels {
			c.wheels = append(c.wheels, wheelAt(w.URL+w.Path, "sha256:"+w.Hashes.SHA256))
		}
		s.packages = append(s.packages, c)
	}
	return s, nil
}

// wheelAt returns the wheel at a URL. Its digest is zero unless the hash is a SHA-256, which
// matters only if the wheel is chosen.
func wheelAt(address, hash string) ir.Wheel {
	if u, err := url.Parse(address); err == nil {
		address = u.Path
	}
	digest, _ := tree.ParseSum(strings.ToLower(hash))
	return ir.Wheel{File: path.Base(address), Digest: digest}
}
