// Package npm pins the code that servers run. It recognises launchers such as
// npx, has npm resolve what they would download, and vendors exactly that tree.
// Launchers of other ecosystems it can only classify, as exact or floating.
package npm

import (
	"fmt"
	"regexp"
	"strings"
)

// UnpinnableError explains why a launcher or a tree has to stay as it is.
type UnpinnableError struct{ Reason string }

func (e UnpinnableError) Error() string { return e.Reason }

func unpinnablef(format string, args ...any) error {
	return UnpinnableError{fmt.Sprintf(format, args...)}
}

// namePattern allows capitals, which npm has since banned but still serves.
const namePattern = `(?:@[\w~-][\w.~-]*/)?[\w~][\w.~-]*`

var (
	// A range or a tag has no slash or colon, which sets it apart from a path, a
	// URL and a git shorthand.
	registrySpec = regexp.MustCompile(`^(` + namePattern + `)(?:@npm:` + namePattern + `)?(?:@(?:[\w^~<>=*][\w .^~<>=*|+-]*)?)?$`)
	tarballName  = regexp.MustCompile(`(?i)\.(tgz|tar|tar\.gz)$`)
	packageName  = regexp.MustCompile(`^` + namePattern + `$`)
	installPath  = regexp.MustCompile(`^(?:(?:^|/)node_modules/(` + namePattern + `))+$`)
)

// specName returns the folder name that a spec such as "a@^1" installs, if it
// asks the registry for a package.
func specName(spec string) (string, bool) {
	match := registrySpec.FindStringSubmatch(spec)
	if match == nil || tarballName.MatchString(spec) {
		return "", false
	}
	return match[1], true
}

// pathName returns the package name that an install path ends in.
func pathName(path string) (string, bool) {
	match := installPath.FindStringSubmatch(path)
	if match == nil || path[0] == '/' {
		return "", false
	}
	return match[1], true
}

func unscoped(name string) string { return name[strings.Index(name, "/")+1:] }
