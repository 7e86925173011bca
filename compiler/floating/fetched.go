package floating

import (
	"path"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/shell"
	"github.com/bundlec/bundlec/ir/text"
)

// This file has the code that a program such as curl fetches, and that another command runs.

var isFetcher = text.OneOf("curl wget irm iwr invoke-restmethod invoke-webrequest")

// checkFetchedFiles notes a file that a command downloads, and reports one that it runs or makes
// executable. A script that computes a digest in between is taken to check it.
func (t *tracer) checkFetchedFiles(s step, line launcher.CommandLine) {
	switch {
	case isFetcher(line.Program):
		for i, word := range line.Words[min(1, len(line.Words)):] {
			if outputOption().MatchString(line.Words[i]) && word != "-" && word != "/dev/null" {
				t.saved[path.Base(word)] = line.Program
			}
		}
	case text.OneOf("sha256sum sha512sum shasum get-filehash cosign gpg")(line.Program):
		clear(t.saved)
	case line.Program == "chmod" && len(line.Words) > 1 && strings.ContainsAny(line.Words[0], "x75"):
		t.reportIfFetched(s, line.Words[len(line.Words)-1])
	default:
		t.reportIfFetched(s, s.Words[0])
	}
}

var outputOption = text.LazyRegexp(`^(-[fsSLq#]*[oO]|--output|--output-document|-Out[Ff]ile)$`)

// reportIfFetched takes a word that is run as code, and reports it if it is a fetcher's output or file.
func (t *tracer) reportIfFetched(s step, code string) {
	fetcher := t.saved[path.Base(code)]
	delete(t.saved, path.Base(code))
	if program, ok := shell.Printer(code); ok && isFetcher(launcher.ProgramName(program)) {
		fetcher = launcher.ProgramName(program)
	}
	if fetcher != "" {
		t.report(s, floats("a program", fetcher))
	}
}
