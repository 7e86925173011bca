package plugin

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/tree"
)

// maxName is the longest name of a skill, by the Agent Skills specification.
const maxName = 64

// outsideWords matches what a host with FolderNames reads as a hyphen.
var outsideWords = regexp.MustCompile(`[^\w-]`)

// Slug returns a name that every host accepts: lower-case letters and digits,
// with single hyphens between them.
func Slug(name string) string {
	slug := hyphenated(unaccented(name), func(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' })
	short := names.Shorten(cmp.Or(slug, "x"+tree.SumOf([]byte(name)).Short()), maxName)
	return strings.ReplaceAll(short, "--", "-")
}

func unaccented(name string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(norm.NFKD.String(name), unicode.IsMark), ""))
}

// hyphenated returns the words of s with a hyphen between each two.
func hyphenated(s string, inWord func(rune) bool) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !inWord(r) }), "-")
}

// slug is Slug for a document's name, but keeps the letters of other scripts if the host allows them.
func (r DocumentRules) slug(name string) string {
	isForeign := func(c rune) bool { return c >= utf8.RuneSelf && unicode.IsLetter(c) }
	inWord := func(c rune) bool { return unicode.In(c, unicode.Letter, unicode.Mark, unicode.Number) }
	if r.AnyLetters && strings.ContainsFunc(unaccented(name), isForeign) {
		if own := hyphenated(strings.ToLower(norm.NFC.String(name)), inWord); fitsName(own) {
			return own
		}
	}
	return Slug(name)
}

// fitsName reports whether a name is short enough for every host, and for a file.
func fitsName(name string) bool {
	const maxBytes = 200
	return utf8.RuneCountInString(name) <= maxName && len(name) <= maxBytes
}

// NameSet is a set of names in which case does not matter.
type NameSet map[string]bool

// Claim takes the first of the choices that is free in a namespace, or else the
// last with a number.
func (t NameSet) Claim(namespace string, choices ...string) string {
	for _, name := range choices {
		if t.Take(namespace, name) {
			return name
		}
	}
	for n := 2; ; n++ {
		name := choices[len(choices)-1] + "-" + strconv.Itoa(n)
		if !fitsName(name) {
			name = Slug(name)
		}
		if t.Take(namespace, name) {
			return name
		}
	}
}

// Take adds a name, and reports whether it was free.
func (t NameSet) Take(namespace, name string) bool {
	free := !t.has(namespace, name)
	t[nameKey(namespace, name)] = true
	return free
}

func (t NameSet) has(namespace, name string) bool { return t[nameKey(namespace, name)] }

func nameKey(namespace, name string) string { return strings.ToLower(namespace + "/" + name) }

// folders is the namespace of the folders in parent.
func folders(parent string) string { return "folder/" + parent }

// Reserved returns the names that a host has taken before any plugin is loaded.
func (h *Host) Reserved() NameSet {
	taken := NameSet{}
	for _, name := range h.Documents.Reserved {
		taken.Take(string(ir.KindSkill), name)
		taken.Take(folders(skillsDir), name)
	}
	return taken
}

// NameFor returns the name of a bundle's plugin, which comes from its label. A label that is the
// author's own name for the plugin in this host stays as it is, since scripts may rely on it.
func (h *Host) NameFor(b *ir.Bundle) string {
	slug := Slug(b.Name)
	name := h.PluginName(slug)
	if name == slug && b.Format == h.Format && b.Name == b.About.Name && len(b.Name) <= maxName {
		return b.Name
	}
	return name
}
