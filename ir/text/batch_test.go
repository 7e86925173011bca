package text

import "testing"

func TestBatchCommand(t *testing.T) {
	for arg, want := range map[string]string{
		"@scope/name@1.2": "@scope/name@1.2",
		"":                `""`,
		"a=1&b=2":         `"a=1&b=2"`,
		`{"a": "b"}`:      `"{""a"": ""b""}"`,
		`C:\My Files\`:    `"C:\My Files\\"`,
		`a\"b`:            `"a\\""b"`,
		"%PATH%":          `"%%cd:~,%PATH%%cd:~,%"`,
	} {
		want = `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npx.cmd" ` + want + `"`
		if got, err := BatchCommand(`C:\Program Files\npx.cmd`, []string{arg}); got != want || err != nil {
			t.Errorf("for %q: got %s, %v; want %s", arg, got, err, want)
		}
	}
	if line, err := BatchCommand("npx.cmd", []string{"a\nb"}); err == nil {
		t.Errorf("a line break gave %q", line)
	}
}
