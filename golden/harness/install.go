package harness

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/otiai10/copy"

	"github.com/bundlec/bundlec/ir/tree"
)

// installDir returns a folder in the user's cache for third-party programs.
// Each name stands for exact versions, so checkouts can share them.
func installDir(t testing.TB, name string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(cache, "bundlec-tests", name)
}

// NPM installs exactly the packages of the package.json and package-lock.json
// in dir, running no install scripts, and returns their node_modules folder.
func NPM(t testing.TB, dir string) string {
	t.Helper()
	target := installDir(t, "npm-"+tree.SumOf([]byte(ReadFile(t, filepath.Join(dir, "package-lock.json")))).Short())
	once(t, "install "+target, target, func() error {
		done := filepath.Join(target, "installed")
		if _, err := os.Stat(done); err == nil {
			return nil
		}
		for _, name := range []string{"package.json", "package-lock.json"} {
			if err := copy.Copy(filepath.Join(dir, name), filepath.Join(target, name)); err != nil {
				return err
			}
		}
		cmd := exec.Command("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
		cmd.Dir = target
		if err := runQuietly(cmd); err != nil {
			return err
		}
		return os.WriteFile(done, nil, 0o644)
	})
	return filepath.Join(target, "node_modules")
}

// GoTool installs a Go program given as "package@version" and returns its path.
func GoTool(t testing.TB, spec string) string {
	t.Helper()
	pkg, version, _ := strings.Cut(spec, "@")
	dir := installDir(t, path.Base(pkg)+"-"+version)
	binary := filepath.Join(dir, path.Base(pkg))
	once(t, "install "+spec, dir, func() error {
		if _, err := os.Stat(binary); err == nil {
			return nil
		}
		cmd := exec.Command("go", "install", spec)
		cmd.Env = append(os.Environ(), "GOBIN="+dir)
		return runQuietly(cmd)
	})
	return binary
}

// CondaPackages installs packages from conda-forge for a platform such as "win-64", and returns their folder.
func CondaPackages(t testing.TB, platform string, packages ...string) string {
	t.Helper()
	target := installDir(t, "conda-"+platform+"-"+tree.SumOf([]byte(strings.Join(packages, " "))).Short())
	prefix := filepath.Join(target, "prefix")
	once(t, "install "+target, target, func() error {
		done := filepath.Join(target, "installed")
		if _, err := os.Stat(done); err == nil {
			return nil
		}
		if err := os.RemoveAll(prefix); err != nil { // An interrupted run may have left it.
			return err
		}
		create := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--platform", platform, "--override-channels", "--channel", "conda-forge"}
		if err := runQuietly(exec.Command("micromamba", append(create, packages...)...)); err != nil {
			return err
		}
		return os.WriteFile(done, nil, 0o644)
	})
	return prefix
}

// CondaTool returns the path of a program that .ci/run installs from conda-forge, or
// failing that of the one on the PATH.
func CondaTool(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{toolsDir("conda", "bin", name), name} {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	t.Fatalf("%s is not installed; run .ci/run, or put it on the PATH", name)
	return ""
}
