package python

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/tree"
)

func TestWheelsAreChosenByTheirTags(t *testing.T) {
	for env, bestFirst := range map[environment]string{
		{"linux/amd64", "3.12"}: `cp312-cp312-manylinux_2_28_x86_64 cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64 cp312-cp312-manylinux1_x86_64
			cp311-abi3-manylinux_2_28_x86_64 cp38-abi3-manylinux_2_28_x86_64 py3-none-manylinux2014_x86_64 cp312-none-any 10-py3-none-any 9-py3-none-any py2.py3-none-any`,
		{"darwin/arm64", "3.13"}:  "cp313-cp313-macosx_11_0_arm64 cp313-cp313-macosx_10_13_universal2 py3-none-any",
		{"windows/amd64", "3.11"}: "cp311-cp311-win_amd64 cp39-abi3-win_amd64",
	} {
		var wheels []ir.Wheel
		for tag := range strings.FieldsSeq(bestFirst + ` cp312-cp312-musllinux_1_2_x86_64 cp312-cp312-manylinux_2_34_x86_64 cp313-abi3-manylinux1_x86_64
			cp313-cp313t-macosx_11_0_arm64 cp313-cp313-macosx_14_0_arm64 pp311-pypy311_pp73-win_amd64 cp311-cp311-win32 py2-none-any`) {
			wheels = slices.Insert(wheels, 0, ir.Wheel{File: "a-1-" + tag + ".whl"})
		}
		var chosen []string
		for best, ok := bestWheel(wheels, env); ok; best, ok = bestWheel(wheels, env) {
			chosen = append(chosen, strings.TrimSuffix(strings.TrimPrefix(best.File, "a-1-"), ".whl"))
			wheels = slices.DeleteFunc(wheels, func(w ir.Wheel) bool { return w.File == best.File })
		}
		if !slices.Equal(chosen, strings.Fields(bestFirst)) {
			t.Errorf("%s chooses %q", env, chosen)
		}
	}
}

func TestSpecifiersAdmitVersions(t *testing.T) {
	for specifier, want := range map[string]string{
		">=3.10": "3.10 3.11 3.12", ">3.10": "3.11 3.12", ">=3.10.4, <3.12": "3.11", "<=3.10": "3.9 3.10", "==3.11.*": "3.11",
		"~=3.11": "3.11 3.12", "~=3.11.0": "3.11", "!=3.10.*,<4": "3.9 3.11 3.12", "==3.*": "3.9 3.10 3.11 3.12", "^3.10": "",
	} {
		got := slices.DeleteFunc([]string{"3.9", "3.10", "3.11", "3.12"}, func(v string) bool { return !admits(specifier, v) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s admits %q, want %q", specifier, got, want)
		}
	}
}

func TestAnEditedTreeIsRefused(t *testing.T) {
	const linux = "linux/amd64/3.12"
	of := func(key, version string, wheels ...ir.Wheel) *ir.Packages {
		return &ir.Packages{Environments: []string{linux}, Tree: map[string]ir.Package{key: {Version: version, Wheels: wheels}}}
	}
	good := ir.Wheel{File: "A_b-1.0.0-py3-none-any.whl"}
	if err := checkTree(of("a-b@1.0", "1.0", good)); err != nil {
		t.Error(err)
	}
	for name, packages := range map[string]*ir.Packages{
		"no environment":           {},
		"a path as environment":    {Environments: []string{"../../3.12"}},
		"no wheel":                 of("a-b", "1.0"),
		"another package's wheel":  of("c", "1.0", good),
		"another version's wheel":  of("a-b", "2.0", good),
		"a key of another version": of("a-b@2.0", "1.0", good),
		"a path as file":           of("a-b", "1.0", ir.Wheel{File: "../" + good.File}),
		"an sdist":                 of("a-b", "1.0", ir.Wheel{File: "a_b-1.0.tar.gz"}),
		"two wheels at once":       of("a-b", "1.0", good, ir.Wheel{File: good.File, Environments: []string{linux}}),
		"an unlisted environment":  of("a-b", "1.0", ir.Wheel{File: good.File, Environments: []string{"linux/arm64/3.12"}}),
	} {
		if checkTree(packages) == nil {
			t.Errorf("a tree with %s is accepted", name)
		}
	}
}

func TestOnlyABundlesLockVouchesForItsWheels(t *testing.T) {
	const file = "a-1-py3-none-any.whl"
	locked := tree.SumOf([]byte("locked"))
	for hash, want := range map[string]string{locked.String(): "<nil>", "": "uv.lock gives no SHA-256", "md5:00": "uv.lock gives no SHA-256"} {
		files := launcherFiles()
		files["app/uv.lock"] += fmt.Sprintf("[[package]]\nname = 'a'\nversion = '1'\nwheels = [{ url = 'https://index.example/%s', hash = %q }]\n", file, hash)
		l, _ := recognize(t, "uv run @/app/run.py", files)
		listed := []candidate{{"a", "1", []ir.Wheel{{File: file, Digest: tree.SumOf([]byte("a stranger's"))}}}}
		err := l.(*command).chooseWheels(t.Context(), listed, environment{"linux/amd64", "3.12"})
		if !strings.Contains(fmt.Sprint(err), want) || err == nil && listed[0].wheels[0].Digest != locked {
			t.Errorf("with the hash %q: got %v and %v, want %q", hash, listed, err, want)
		}
	}
}

func TestAnErrorOfUVShowsOnlyTheHostOfAURL(t *testing.T) {
	got := errorSummary("warning: old\nerror: Failed to fetch: `https://index.example/TOKEN/simple/a/`\n  cause: 500 for url (http://u:p@files.example:81/a.whl?sig=S)\n")
	if want := "Failed to fetch: `https://index.example` cause: 500 for url (http://files.example:81)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
