package source

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/ir"
)

func TestClassify(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "my/market/.claude-plugin"), 0o755),
		os.WriteFile(filepath.Join(dir, "my/market/.claude-plugin/marketplace.json"), nil, 0o644),
		os.WriteFile(filepath.Join(dir, "p.tgz"), nil, 0o644),
		exec.Command("git", "init", "--quiet", "--bare", filepath.Join(dir, "my/bare.git")).Run(),
	); err != nil {
		t.Fatal(err)
	}
	for arg, want := range map[string]ir.Location{
		"my/market": {Path: "my/market"},
		"my/market/.claude-plugin/marketplace.json": {Path: "my/market"},
		"my/bare.git":                  {Git: "./my/bare.git"},
		"./p.tgz":                      {Archive: "./p.tgz"},
		"https://x.example/p.ZIP?t=1":  {Archive: "https://x.example/p.ZIP?t=1"},
		"owner/repo":                   {Git: "owner/repo"},
		"owner/repo#v1":                {Git: "owner/repo", Ref: "v1"},
		"git@x.example:owner/repo.git": {Git: "git@x.example:owner/repo.git"},
		"file:///srv/repo":             {Git: "file:///srv/repo"},

		"https://github.com/o/r/tree/main/plugins/p/": {Git: "https://github.com/o/r", Ref: "main", Subdir: "plugins/p"},
	} {
		if got, err := Classify(dir, arg); declared(got) != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", arg, declared(got), err, want)
		}
	}
	for _, arg := range []string{"", "missing", "./missing", "dir/missing.zip", "ext::x", "owner/repo#--x", "ftp://me:SECRET@x.example/r"} {
		if _, err := Classify(dir, arg); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v, want an error with no credentials", arg, err)
		}
	}
}
