package supervise

import (
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	var r Redactor
	r.Hide("eu", "", `p@ss "word"`, "abcdef", "defghi", "line-one\nline-two")
	for in, want := range map[string]string{
		"region eu":                      "region eu",
		`p@ss "word"`:                    "REDACTED",
		`{"key":"p@ss \"word\""}`:        `{"key":"REDACTED"}`,
		"key=p%40ss+%22word%22":          "key=REDACTED",
		"<abcdefghi>":                    "<REDACTED>",
		"> line-one\r\n> line-two":       "> REDACTED\r\n> REDACTED",
		"at https://u:p@h/x?k=v, it was": "at https://REDACTED@h/x?k=REDACTED it was",
	} {
		if got := r.Redact(in); got != want {
			t.Errorf("Redact(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestTailHidesASecretThatItCuts(t *testing.T) {
	const secret = "SSSSSSSSSSSSSSSS"
	var r Redactor
	r.Hide(secret)
	for padding := tailShown - len(secret); padding <= tailShown; padding++ {
		var stderr tail
		for _, piece := range []string{strings.Repeat("-", 3*tailKept), secret[:5], secret[5:], strings.Repeat("-", padding)} {
			_, _ = stderr.Write([]byte(piece))
		}
		if got := stderr.lines(&r); strings.Contains(got, "S") {
			t.Fatalf("with %d bytes after it: %.40q", padding, got)
		}
	}
}
