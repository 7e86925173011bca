package floating

import (
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/shell"
	"github.com/bundlec/bundlec/ir/text"
)

// This file has the code that a program such as curl fetches, and that another command runs.

var isFetcher = text.OneOf("curl wget irm iwr invoke-restmethod invoke-webrequest")

// checkFetchedFiles notes a file that a command downloads, and reports one that it runs, unpacks or
// makes executable. A script that computes a digest in between is taken to check it.
func (t *tracer) checkFetchedFiles(s step, line launcher.CommandLine) {
	last := len(line.Words) - 1
	switch {
	case isFetcher(line.Program):
		for _, file := range savedFiles(s, line) {
			t.saved[path.Base(file)] = line.Program
		}
	case isChecker(line.Program):
		clear(t.saved)
	case isCopier(line.Program) && last > 0:
		if fetcher, ok := t.saved[path.Base(line.Words[last-1])]; ok {
			t.saved[path.Base(line.Words[last])] = fetcher
		}
	case isUnpacker(line.Program):
		for _, word := range append([]string{s.Input}, line.Words...) {
			t.reportIfFetched(s, "an archive", word)
		}
	case line.Program == "chmod" && last > 0 && executableMode().MatchString(line.Words[0]):
		t.reportIfFetched(s, "a program", line.Words[last])
	default:
		t.reportIfFetched(s, "a program", s.Words[0])
	}
}

var (
	isChecker  = text.OneOf("sha256sum sha512sum shasum get-filehash cosign gpg")
	isCopier   = text.OneOf("mv cp install move-item copy-item")
	isUnpacker = text.OneOf("tar unzip expand-archive")

	executableMode = text.LazyRegexp(`[+=][rw]*x|^0?[1357]\d\d$`)
	outputOption   = text.LazyRegexp(`^(-[fsSLq#]*[oO]|--output|--output-document|-Out[Ff]ile)$`)
)

// savedFiles returns the files that a fetcher writes. A URL stands for a file that is named after it.
func savedFiles(s step, line launcher.CommandLine) []string {
	files := []string{s.Output}
	for i, word := range line.Words {
		if i > 0 && outputOption().MatchString(line.Words[i-1]) || line.Program == "wget" && strings.Contains(word, "://") {
			files = append(files, word)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" || file == "-" || file == "/dev/null" })
}

// reportIfFetched takes a word that is used as code, and reports it if it is a fetcher's output or file.
func (t *tracer) reportIfFetched(s step, what, code string) {
	fetcher := t.saved[path.Base(code)]
	delete(t.saved, path.Base(code))
	if program, ok := shell.Printer(code); ok && isFetcher(launcher.ProgramName(program)) {
		fetcher = launcher.ProgramName(program)
	}
	if fetcher != "" {
		t.report(s, floats(what, fetcher))
	}
}
