package git

import "testing"

func TestParseRemote(t *testing.T) {
	for address, want := range map[string]Remote{
		"owner/repo.js":                    {"https://github.com/owner/repo.js", "github.com"},
		"git.example/group/repo":           {"https://git.example/group/repo", "git.example"},
		"https://u:p%40@git.example:8/r":   {"https://u:p%40@git.example:8/r", "git.example:8"},
		"git+ssh://git@git.example/r.git":  {"ssh://git@git.example/r.git", "git.example"},
		"git@git.example:owner/repo.git":   {"git@git.example:owner/repo.git", "git.example"},
		"work:owner/repo":                  {"work:owner/repo", "work"},
		"file:///srv/r":                    {"file:///srv/r", ""},
		"../r":                             {"../r", ""},
		"https://good.example@bad.example": {"https://good.example@bad.example", "bad.example"},
	} {
		if got, err := ParseRemote(address); got != want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", address, got, err, want)
		}
	}
	for _, address := range []string{
		"", "repo", "~/repo", "--upload-pack=x", "-x:y", "ext::sh -c x", "fd::3", "ext://x", "ftp://git.example/r", "ssh://-oProxyCommand=x/r",
		"https:///r", "https://git.example/r\nx", "ssh://good.example#@bad.example/r", "ssh://bad.example%2f@good.example/r",
		"ssh://good.example/x@[bad.example]/r", "good.example:x@[bad.example]:r",
	} {
		if got, err := ParseRemote(address); err == nil {
			t.Errorf("%q: got %v, want an error", address, got)
		}
	}
}

func TestCheckRef(t *testing.T) {
	for ref, valid := range map[string]bool{
		"": true, "main": true, "feature/é": true, "p--v1.0.0+b": true, "refs/pull/1/head": true,
		"--upload-pack=x": false, "+main": false, "a:b": false, "*": false, "main~1": false, "a b": false, "a..b": false,
	} {
		if err := CheckRef(ref); (err == nil) != valid {
			t.Errorf("%q: got %v, want valid = %t", ref, err, valid)
		}
	}
}
