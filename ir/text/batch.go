package text

import (
	"errors"
	"regexp"
	"strings"
)

var (
	plainBatchWord = regexp.MustCompile(`^[\w@+:./\\-]+$`)
	// A program takes backslashes for escapes only before a quote, such as the closing one.
	backslashesBeforeQuote = regexp.MustCompile(`(\\+)("|$)`)
	// cmd.exe has no escape for a percent sign, so each is followed by an empty substring of a
	// variable, which keeps it from starting a name. A doubled quote never ends the quoting.
	batchEscapes = strings.NewReplacer(`%`, `%%cd:~,%`, `"`, `""`)
)

// BatchCommand returns the command line with which Windows' cmd.exe runs a batch file,
// and acts on nothing in its arguments.
func BatchCommand(file string, args []string) (string, error) {
	words := []string{batchWord(file)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("an argument has a line break, which a batch file cannot be given; name the program that it runs instead")
		}
		words = append(words, batchWord(arg))
	}
	// The options undo the user's settings: no startup script, extensions on, and no !variables!.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func batchWord(word string) string {
	if plainBatchWord.MatchString(word) {
		return word
	}
	return `"` + batchEscapes.Replace(backslashesBeforeQuote.ReplaceAllString(word, "$1$1$2")) + `"`
}
