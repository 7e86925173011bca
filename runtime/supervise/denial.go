package supervise

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/text"
)

// The kernel does not tell us which files it refuses, so they are read from what the server says.
var (
	// denial matches how programs report the system's refusal.
	denial = text.LazyRegexp(`(?i)\b(EACCES|EPERM)\b|permission denied|operation not permitted|AccessDeniedException`)
	// systemError tells that from a service's "permission denied" when no path is given.
	systemError = text.LazyRegexp(`\b(EACCES|EPERM|Errno 13?|os error 13?)\b|\b(listen|connect|socket|bind): `)
	// shellPrefix is the name of a shell or script before its complaint, which is not what was refused.
	shellPrefix = text.LazyRegexp(`\S+: (?:line )?\d+: `)
	// absolutePath matches a quoted path, or a bare one and any words that follow it.
	absolutePath = text.LazyRegexp("['\"`‘](/[^'\"`’]+)['\"`’]|(?:^|[\\s(=])(/(?:[^\\s'\"`:,;()]| [^\\s'\"`:,;()/])+)")
	// relativePath matches only where Node, Python, Go or a shell puts a path, since any word could be one.
	relativePath = text.LazyRegexp(`(?:denied, \w+|\] Permission denied:|cannot [a-z ]+) ['‘]([^'’]+)['’]|(?:\bopen|\bmkdir|\bremove|cannot create|line \d+:) ([^\s:]+): [Pp]ermission denied`)
	writing      = text.LazyRegexp(`(?i)\b(write|writing|create|mkdir|unlink|remove|rename|rmdir|touch|save)`)
	makingFolder = text.LazyRegexp(`\b(mkdir|create directory)\b`)
)

// deniedFile is a path that a sandbox keeps from a server.
type deniedFile struct {
	path    string
	toWrite bool
	// toCreate says that the user must create the file, since its folder is too much to grant.
	toCreate bool
}

// deniedFile returns the last path that a failure names and that the sandbox does keep from
// the server. unexplained reports a refusal by the system that no grant would lift.
func (l *Launch) deniedFile(failure string) (denied deniedFile, unexplained bool) {
	// The server chooses the text, and each part of a path costs a look at the disk.
	const maxLines, maxLineLength = 16, 4096
	c, left := l.confined, maxLines
	for _, line := range slices.Backward(strings.Split(failure, "\n")) {
		line = line[:min(len(line), maxLineLength)]
		isDenial := denial().MatchString(line)
		if left == 0 || !isDenial && !strings.Contains(line, c.home.Dir) {
			continue
		}
		left--
		paths, words := l.pathsIn(line)
		unexplained = unexplained || paths == nil && systemError().MatchString(line)
		for _, named := range slices.Backward(paths) {
			if path := c.onlyInUsersHome(named); path != "" {
				return deniedFile{path: path}, false
			}
			path, _ := c.places.resolve(named)
			if !isDenial || coveredBy(c.policy.Write, path) || ir.Covers(c.places.state, path) {
				continue // the file's own mode is the cause, or no grant should be suggested
			}
			switch info, err := os.Stat(path); {
			case err != nil: // reading would have failed for another reason
				if denied := c.grantToMake(path, words); denied.path != "" {
					return denied, false
				}
			case info.Mode().Type() == os.ModeSocket:
				unexplained = true
			default:
				return deniedFile{path: path, toWrite: writing().MatchString(words) || c.mayRead(path)}, false
			}
		}
	}
	return deniedFile{}, unexplained
}

// pathsIn returns the paths that a line names, made absolute, and its other words.
func (l *Launch) pathsIn(line string) (paths []string, words string) {
	const maxPaths = 8
	words = shellPrefix().ReplaceAllString(line, "")
	for _, match := range absolutePath().FindAllStringSubmatch(words, maxPaths) {
		paths = append(paths, cmp.Or(match[1], withoutWords(match[2])))
	}
	if match := relativePath().FindStringSubmatch(line); match != nil && paths == nil {
		paths = append(paths, disk.Abs(l.Path(l.server.Cwd), cmp.Or(match[1], match[2])))
	}
	return paths, absolutePath().ReplaceAllString(words, "")
}

// withoutWords drops the words after a path, unless they seem to be part of its name.
func withoutWords(path string) string {
	for shorter := path; ; {
		if disk.Exists(shorter) {
			return shorter
		}
		space := strings.LastIndexByte(shorter, ' ')
		if space <= strings.LastIndexByte(shorter, '/') {
			return path
		}
		shorter = shorter[:space]
	}
}

// onlyInUsersHome returns the file of the user's that a server missed in its private home, if
// there is one. The server is told "no such file" then, and not "permission denied".
func (c *confinement) onlyInUsersHome(path string) string {
	name, err := filepath.Rel(c.home.Dir, path)
	if err != nil || !filepath.IsLocal(name) || disk.Exists(path) {
		return ""
	}
	if users := filepath.Join(c.places.home, name); disk.Exists(users) && !ir.Exposes(users, c.places.state) {
		return users
	}
	return ""
}

// grantToMake returns the grant that would let a server make a path that does not exist.
func (c *confinement) grantToMake(path, words string) deniedFile {
	first := path // of the parts that are missing
	for !disk.Exists(filepath.Dir(first)) {
		first = filepath.Dir(first)
	}
	above := filepath.Dir(first)
	isFolder := makingFolder().MatchString(words)
	// Python does not say what it tried to make. The folder above serves for anything, but may be too much.
	guessFolder := strings.Contains(words, "Errno 13") && c.places.exposedBy(above) != ""
	switch {
	case above == "/", first != path && !isFolder: // more likely a path in a URL
		return deniedFile{}
	case !namesFile(first) && (isFolder || guessFolder):
		return deniedFile{path: first, toWrite: true} // the launch creates it, as a folder
	case c.places.holdsHome(above) && ir.Covers(c.places.home, first):
		return deniedFile{path: first, toWrite: true, toCreate: true}
	}
	return deniedFile{path: above, toWrite: true}
}
