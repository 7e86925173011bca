package volume

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
)

// source makes a listing from lines of "path", "path = contents" or
// "path -> target". A segment that ends in "!" is ignored by git.
func source(lines ...string) *Node {
	root := NewFolder("")
	for _, line := range lines {
		name, contents, hasContents := strings.Cut(line, " = ")
		kind := File
		if link, target, ok := strings.Cut(line, " -> "); ok {
			name, contents, kind = link, target, Link
		} else if !hasContents {
			contents = strings.ReplaceAll(name, "!", "")
		}
		n := root
		for segment := range strings.SplitSeq(name, "/") {
			segment, isIgnored := strings.CutSuffix(segment, "!")
			if n.Children[segment] == nil {
				n.Children[segment] = NewFolder(segment)
			}
			n = n.Children[segment]
			n.Ignored = n.Ignored || isIgnored
		}
		n.Kind, n.Size = kind, int64(len(contents))
		n.Contents = func() ([]byte, error) { return []byte(contents), nil }
	}
	return root
}

func words(values ...string) (w config.Words) {
	for _, value := range values {
		w = append(w, config.Field[string]{Value: value, Set: true})
	}
	return w
}

// outcome lists each file, as "path" or "path = contents", and then each
// diagnostic's code and file.
func outcome(root Dir, req Request) (lines []string) {
	result, diags := Collect(root, req)
	if result != nil {
		for _, f := range result.Files {
			lines = append(lines, strings.TrimSuffix(f.Path+" = "+string(f.Data), " = "+f.Path))
		}
	}
	for _, d := range diags {
		lines = append(lines, strings.TrimSpace(string(d.Code)+": "+d.File))
	}
	return lines
}

func TestCollect(t *testing.T) {
	artifact, err := new(manifest.Manifest).Encode(nil)
	if err != nil {
		t.Fatal(err)
	}
	tests := map[string]struct {
		source []string
		req    Request
		want   []string
	}{
		"defaults": {
			source: []string{
				".git/config", "a/.GIT", ".hg/x", ".env", "a/.env.local", ".env.example", ".env.prod.sample", ".envrc", ".DS_Store", "a/._b",
				"__pycache__/m.pyc", "m.pyc", ".#notes -> user@host", ".bundlec/x", "a/bundles.lock.json", ".dist.bundlec-tmp1/x",
				"build!/x", ".gitignore", "node_modules/m.js", "é/日本語.md",
			},
			want: []string{".env.example", ".env.prod.sample", ".gitignore", "node_modules/m.js", "é/日本語.md"},
		},
		"an artifact at any depth, but not another manifest": {
			source: []string{"a/out/manifest.json = " + string(artifact), "a/out/bundles.lock.json", "a/out/x", "b/manifest.json = {}", "b/bundles.lock.json"},
			want:   []string{"b/manifest.json = {}"},
		},
		"a bundle inside an ignored folder": {
			source: []string{"vendor!/p/a = a", "vendor/p/b -> a"},
			req:    Request{Subdir: "vendor/p"},
			want:   []string{"a", "b = a"},
		},
		"links elsewhere in the source": {
			source: []string{"skills/s/SKILL.md = s", "skills/.env", "LICENSE", "p/q/skills -> ../../skills", "p/q/l -> ../hop", "p/hop -> ../LICENSE"},
			req:    Request{Subdir: "./p/q/"},
			want:   []string{"l = LICENSE", "skills/s/SKILL.md = s"},
		},
		"dot-dot after a link leaves the link's target": {
			source: []string{"p/l -> ../d/../f", "d -> x/y", "x/y/z", "x/f", "f"},
			req:    Request{Subdir: "p"},
			want:   []string{"l = x/f"},
		},
		"links that escape, dangle or loop": {
			source: []string{"a -> ../a", "b -> /f", "c -> missing", "d -> d", "e/up -> ..", "f", "g -> f/x", "x/y -> ../y", "y/x -> ../x"},
			want: []string{
				"f", "bad-symlink: a", "bad-symlink: b", "bad-symlink: c", "bad-symlink: d", "bad-symlink: e/up", "bad-symlink: g",
				"bad-symlink: x/y/x", "bad-symlink: y/x/y",
			},
		},
		"links to what is left out": {
			source: []string{".env", ".git/config", "keys!/k", "p/secret", "p/a -> ../.env", "p/b -> ../.git/config", "p/c -> ../keys/k", "p/d -> secret"},
			req:    Request{Subdir: "p", Exclude: words("secret")},
			want:   []string{"bad-symlink: a", "bad-symlink: b", "bad-symlink: c", "bad-symlink: d"},
		},
		"a link to a folder does not undo exclude_files": {
			source: []string{"d/secret", "d/ok", "l -> d"},
			req:    Request{Exclude: words("d/secret")},
			want:   []string{"d/ok", "l/ok = d/ok"},
		},
		"exclude_files": {
			source: []string{"a.png", "d/b.png", "tests/x/y", "bad -> /etc", "keep", "modules!/m/x"},
			req:    Request{Exclude: words("**/*.png", "./tests/", "bad", "modules/m")},
			want:   []string{"keep"},
		},
		"include_files brings back what it names, and no more": {
			source: []string{"build!/main.js", "build/.env", "build/.git/x", "build/main.map", "deps!/a/x", "deps/b/x", "log!", ".env.test", ".env"},
			req:    Request{Include: words("build/**", "deps/a", ".env.test"), Exclude: words("**/*.map")},
			want:   []string{".env.test", "build/main.js", "deps/a/x"},
		},
		"patterns that match nothing": {
			source: []string{"a", ".git/x"},
			req:    Request{Include: words(".git"), Exclude: words("b")},
			want:   []string{"a", "unmatched-file-pattern:", "unmatched-file-pattern:"},
		},
		"names that clash":            {source: []string{"A.md", "a.md"}, want: []string{"path-clash: a.md"}},
		"Unicode forms that clash":    {source: []string{"\u00e9/a", "e\u0301/b"}, want: []string{"path-clash: \u00e9/a"}},
		"names that no system shares": {source: []string{"a\nb", `c\d`, "\xff", "../x"}, want: []string{"bad-path: .", "bad-path: .", "bad-path: .", "bad-path: ."}},
		"a name or target too long": {
			source: []string{strings.Repeat("x", 256), "f", "l -> " + strings.Repeat("./", tree.MaxPath) + "f"},
			want:   []string{"f", "bad-symlink: l", "bad-path: ."},
		},
		"an LFS pointer": {
			source: []string{"model.bin = version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"},
			want:   []string{"git-lfs-pointer: model.bin"},
		},
		"a subdir that is missing":         {source: []string{"a"}, req: Request{Subdir: "b"}, want: []string{"bad-subdir:"}},
		"a subdir that links outside":      {source: []string{"a -> .."}, req: Request{Subdir: "a"}, want: []string{"bad-subdir:"}},
		"a subdir that is version control": {source: []string{"a -> .git", ".git/config"}, req: Request{Subdir: "a"}, want: []string{"bad-subdir:"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, outcome(source(test.source...), test.req)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestOmissionsHaveReasons(t *testing.T) {
	result, _ := Collect(source(".env", ".git/x", "a", "out!/x", "t/x"), Request{Exclude: words("t")})
	want := "[{.env may hold secrets} {.git version-control data} {out ignored by git} {t matches exclude_files}]"
	if got := fmt.Sprint(result.LeftOut); got != want {
		t.Errorf("left out %s, want %s", got, want)
	}
}

func TestUnanchoredPatternIsExplained(t *testing.T) {
	_, diags := Collect(source("d/a.png"), Request{Exclude: words("*.png")})
	if len(diags) != 1 || !strings.Contains(diags[0].Fix, `"**/*.png"`) {
		t.Errorf("got %v, want advice to use **/", diags)
	}
}

func TestSizeLimitsAreCheckedBeforeReading(t *testing.T) {
	for _, sizes := range [][]int64{{tree.MaxFileSize + 1}, {120 << 20, 120 << 20, 120 << 20, 120 << 20, 120 << 20}} {
		root := NewFolder("")
		for i, size := range sizes {
			name := fmt.Sprint("f", i)
			root.Children[name] = &Node{Entry: Entry{Name: name, Size: size}, Contents: func() ([]byte, error) {
				t.Errorf("%s was read", name)
				return nil, nil
			}}
		}
		want := []string{fmt.Sprint("source-too-large: f", len(sizes)-1)}
		if diff := cmp.Diff(want, outcome(root, Request{})); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestLargeFilesAreReadAfterTheListing(t *testing.T) {
	root := source("d/big", "l -> d")
	root.Children["d"].Children["big"].Size = eagerBytes + 1
	if diff := cmp.Diff([]string{"d/big", "l/big = d/big"}, outcome(root, Request{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLinksCannotMultiplyWithoutEnd(t *testing.T) {
	lines := []string{"d30/f"}
	for i := range 1000 {
		lines = append(lines, fmt.Sprintf("d30/%d.pyc", i))
	}
	for i := range 30 {
		lines = append(lines, fmt.Sprintf("d%d/a -> ../d%d", i, i+1), fmt.Sprintf("d%d/b -> ../d%d", i, i+1))
	}
	if got := outcome(source(lines...), Request{Subdir: "d0"}); len(got) != 1 || !strings.HasPrefix(got[0], "source-too-large") {
		t.Errorf("got %.200v, want one refusal", got)
	}
}

func TestNestingLimit(t *testing.T) {
	if got := outcome(source(strings.Repeat("d/", tree.MaxDepth)+"f"), Request{}); len(got) != 1 || !strings.HasPrefix(got[0], "bad-path") {
		t.Errorf("got %v, want one refusal", got)
	}
}
