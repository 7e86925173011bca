package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bundlec/bundlec/ir/disk"
)

// Ignored returns the untracked files and folders that the work tree at top
// ignores, as slash-separated paths from top. An ignored folder stands for all
// that it holds. Only what lies in or above the folders of scope is searched,
// unless scope is empty.
//
// The user's global ignore file and the file system's view of case do not
// count, since they differ between machines.
func Ignored(ctx context.Context, top string, scope []string) ([]string, error) {
	paths, err := listFiles(ctx, top, scope, "--others", "--ignored", "--exclude-standard", "--directory")
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	return paths, err
}

// IndexModes returns the permissions that the index has for each tracked file. Its
// arguments and paths are as for Ignored.
func IndexModes(ctx context.Context, top string, scope []string) (map[string]fs.FileMode, error) {
	records, err := listFiles(ctx, top, scope, "--stage")
	modes := make(map[string]fs.FileMode, len(records))
	for _, record := range records {
		var mode fs.FileMode
		if _, err := fmt.Sscanf(record, "%o", &mode); err != nil {
			return nil, fmt.Errorf("git listed %q, which has no mode", record)
		}
		_, path, _ := strings.Cut(record, "\t")
		modes[path] = mode.Perm()
	}
	return modes, err
}

// listFiles returns the records of `git ls-files`, and none if top is no work tree after all.
func listFiles(ctx context.Context, top string, scope []string, flags ...string) ([]string, error) {
	args := append([]string{
		"-c", "core.excludesFile=" + os.DevNull, "-c", "core.ignoreCase=false", "-c", "core.precomposeUnicode=false",
		// A work tree often has another owner in a container. Listing it runs none of its programs.
		"-c", "safe.directory=" + filepath.ToSlash(top),
		"--literal-pathspecs", "ls-files", "-z",
	}, flags...)
	if len(scope) > 0 {
		// Git fails if every path lies deep in one ignored folder, so .git is added, which never does.
		args = append(append(args, "--", ".git"), scope...)
	}
	out, err := localCommand(top).output(ctx, args...)
	if err != nil && !failedWith(err, "not a git repository", "invalid gitfile") {
		return nil, err
	}
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), nil
}

// IgnoresFolder reports whether dir, which need not exist, lies in a work tree that
// ignores it.
func IgnoresFolder(ctx context.Context, dir string) bool {
	return localCommand(filepath.Dir(dir)).run(ctx, "check-ignore", "--quiet", "./"+filepath.Base(dir)+"/") == nil
}

// Stages is the three versions of a file in a merge. One that is absent is nil.
type Stages struct{ Base, Ours, Theirs []byte }

// Unmerged returns the versions that the index has of a file that is in conflict.
func Unmerged(ctx context.Context, path string) (Stages, error) {
	return readStages(ctx, path, "--unmerged")
}

// LastUnmerged returns what Unmerged did before `git add` marked the file as
// resolved. Git keeps that record for some time, so it may be of an earlier merge.
func LastUnmerged(ctx context.Context, path string) (Stages, error) {
	return readStages(ctx, path, "--resolve-undo")
}

// LastMerged returns the versions that went into the last commit to change a file.
// They lack Theirs unless that commit is a merge.
func LastMerged(ctx context.Context, path string) (stages Stages, err error) {
	git, name := commandForFile(path)
	last, err := git.output(ctx, "rev-list", "--max-count=1", "HEAD", "--", name)
	last = strings.TrimSpace(last)
	if err != nil || last == "" {
		return Stages{}, err
	}
	ours, theirs := last+"^1", last+"^2"
	versionAt := func(commit string) []byte {
		content, err := git.output(ctx, "cat-file", "blob", commit+":./"+name)
		if err != nil {
			return nil
		}
		return []byte(content)
	}
	stages.Ours, stages.Theirs = versionAt(ours), versionAt(theirs)
	if bases, err := git.output(ctx, "merge-base", "--all", ours, theirs); err == nil && len(strings.Fields(bases)) == 1 {
		stages.Base = versionAt(strings.TrimSpace(bases))
	}
	return stages, nil
}

// commandForFile returns a command in the folder of the file that path leads to, and
// the file's name.
func commandForFile(path string) (git command, name string) {
	path = disk.RealPath(path)
	return localCommand(filepath.Dir(path), "GIT_LITERAL_PATHSPECS=1"), filepath.Base(path)
}

func readStages(ctx context.Context, path, listFlag string) (stages Stages, err error) {
	git, name := commandForFile(path)
	listing, err := git.output(ctx, "ls-files", listFlag, "--", name)
	if err != nil {
		return Stages{}, err
	}
	byNumber := map[string]*[]byte{"1": &stages.Base, "2": &stages.Ours, "3": &stages.Theirs}
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line) // mode, object, stage, path
		if len(fields) < 4 || byNumber[fields[2]] == nil {
			continue
		}
		content, err := git.output(ctx, "cat-file", "blob", fields[1])
		if err != nil {
			return Stages{}, err
		}
		*byNumber[fields[2]] = []byte(content)
	}
	return stages, nil
}
