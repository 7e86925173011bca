//go:build e2e

package windows

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// randomDLL defines a library that Go's runtime needs and Wine 8 lacks. It has no code.
const randomDLL = `LIBRARY bcryptprimitives.dll
EXPORTS
ProcessPrng = advapi32.SystemFunction036
`

// wine is a throwaway Wine prefix, and the programs built for it.
type wine struct {
	bin string // its name has a space, as "Program Files" does
	env []string
}

func startWine(t *testing.T) *wine {
	t.Helper()
	dir := t.TempDir()
	prefix := filepath.Join(dir, "prefix")
	w := &wine{bin: filepath.Join(dir, "our programs")}
	w.env = []string{
		"WINEPREFIX=" + prefix, "WINEDEBUG=-all", "WINEPATH=" + windowsPath(w.bin), "TMPDIR=" + dir, "LANG=C.UTF-8",
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", // Otherwise Wine fetches Mono and Gecko, and writes menus.
	}
	build := exec.Command("go", "build", "-o", w.bin+"/", "./cmd/...", "./golden/e2e/windows/standin")
	build.Dir, build.Env = harness.Root(), append(os.Environ(), "GOOS=windows", "GOARCH=amd64")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{"node.exe", "git.exe"} {
		check(t, os.Link(filepath.Join(w.bin, "standin.exe"), filepath.Join(w.bin, name)))
	}

	run := func(program string, args ...string) {
		t.Helper()
		// Wine's services inherit these outputs, so a pipe would never end.
		log, err := os.Create(filepath.Join(dir, "log"))
		check(t, err)
		defer log.Close()
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		cmd.Env = slices.Concat(w.env, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir})
		if err := cmd.Run(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, harness.ReadFile(t, log.Name()))
		}
	}
	check(t, os.Mkdir(prefix, 0o755))
	run("wineserver", "-p120") // It outlasts each command, but not for long a test that was killed.
	t.Cleanup(func() {
		run("wineserver", "-k")
		run("wineserver", "-w")
	})
	run("wine", "wineboot", "--init")
	run("wine", "winecfg", "-v", "win10") // Wine 8 starts as Windows 7, on which Node refuses to run.
	check(t, os.WriteFile(filepath.Join(dir, "random.def"), []byte(randomDLL), 0o644))
	run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll"), "random.def")
	return w
}

// installBatchFile puts a batch file of one line on Windows' PATH, until the test ends.
func (w *wine) installBatchFile(t *testing.T, name, line string) {
	t.Helper()
	file := filepath.Join(w.bin, name+".cmd")
	check(t, os.WriteFile(file, []byte("@"+line+"\r\n"), 0o644))
	t.Cleanup(func() { check(t, os.Remove(file)) })
}

// windowsPath returns what Wine calls an absolute path.
func windowsPath(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project is a folder that both systems work in, each with its own cache and state.
// The methods of harness.Project are Linux's.
type project struct {
	*harness.Project
	wine *wine
	t    *testing.T
}

func (w *wine) newProject(t *testing.T, files map[string]string) project {
	t.Helper()
	return project{harness.NewProject(t, files), w, t}
}

// windowsCommand returns one of our Windows programs, ready to run in the project.
func (p project) windowsCommand(program string, args ...string) *exec.Cmd {
	cmd := p.Command("wine", append([]string{filepath.Join(p.wine.bin, program+".exe")}, args...)...)
	cmd.Env = slices.Concat(cmd.Env, p.wine.env, []string{
		"BUNDLEC_CACHE=" + windowsPath(p.Cache+"-windows"), "BUNDLEC_STATE=" + windowsPath(p.State+"-windows"),
	})
	return cmd
}

// onWindows runs bundlec.exe, which must end with this status, and returns all that it wrote.
func (p project) onWindows(status int, args ...string) string {
	p.t.Helper()
	result := harness.Capture(p.t, p.windowsCommand("bundlec", args...))
	if result.ExitCode != status {
		p.t.Fatalf("bundlec.exe %s: exit %d, want %d\n%s%s", strings.Join(args, " "), result.ExitCode, status, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}
