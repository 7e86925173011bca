package plugin

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/tree"
)

// Places that every host shares.
const (
	SkillsDir = "skills"
	SkillFile = "SKILL.md"
	PacksDir  = "hooks"
)

// maxName is the longest name of a skill, by the Agent Skills specification.
const maxName = 64

var (
	accents    = regexp.MustCompile(`\pM+`)
	separators = regexp.MustCompile(`[^a-z0-9]+`)
)

// Slug returns a name that every host accepts: lower-case letters and digits,
// with single hyphens between them.
func Slug(name string) string {
	plain := strings.ToLower(accents.ReplaceAllString(norm.NFKD.String(name), ""))
	slug := strings.Trim(separators.ReplaceAllString(plain, "-"), "-")
	return Clip(cmp.Or(slug, "x"+tree.SumOf([]byte(name)).Short()), maxName)
}

// Clip shortens a slug to limit, keeping it distinct and a slug.
func Clip(slug string, limit int) string {
	return strings.ReplaceAll(names.Shorten(slug, limit), "--", "-")
}

// Taken is a set of names in which case does not matter.
type Taken map[string]bool

// Claim takes the first of the choices that is free in a namespace, or else the
// last with a number.
func (t Taken) Claim(namespace string, choices ...string) string {
	for _, name := range choices {
		if t.take(namespace, name) {
			return name
		}
	}
	for n := 2; ; n++ {
		if name := Slug(choices[len(choices)-1] + "-" + strconv.Itoa(n)); t.take(namespace, name) {
			return name
		}
	}
}

// take reports whether the name was free.
func (t Taken) take(namespace, name string) bool {
	key := strings.ToLower(namespace + "/" + name)
	free := !t[key]
	t[key] = true
	return free
}

// folders is the namespace of the folders in parent.
func folders(parent string) string { return "folder/" + parent }

// Reserved returns the names that a host has taken before any plugin is loaded.
func (h *Host) Reserved() Taken {
	taken := Taken{}
	for _, name := range h.Documents.Reserved {
		taken.take(string(ir.KindSkill), name)
		taken.take(folders(SkillsDir), name)
	}
	return taken
}

// Arrange gives every item its form, name and place. It needs no file contents.
// Names are claimed in taken, which all plugins share if the host's names are shared.
func (p *Plugin) Arrange(taken Taken) {
	occupied := Taken{} // every file and folder of the bundle
	for _, f := range p.Bundle.Files {
		for name := strings.ToLower(f.Path); name != "." && !occupied[name]; name = path.Dir(name) {
			occupied[name] = true
		}
	}
	for _, it := range p.Items {
		it.Form, it.As = it.Kind, it.Name
		folder, hasFolder := p.Host.Documents.Folders[it.Kind]
		switch {
		case it.IsDropped():
		case it.HookPack != nil:
			p.name(it, taken)
			p.placeFolder(it, PacksDir, path.Base(it.Path), taken, occupied)
		case it.Document == nil:
		case hasFolder:
			p.name(it, taken)
			p.placeFile(it, folder, occupied)
		default:
			it.Form = ir.KindSkill
			p.name(it, taken)
			p.placeFolder(it, SkillsDir, SkillFile, taken, occupied)
		}
	}
}

// AtHome reports whether the item was written for this host, in this form.
func (p *Plugin) AtHome(it *Item) bool { return it.From == p.Host && it.Form == it.Kind }

func (p *Plugin) name(it *Item, taken Taken) {
	slug := Slug(it.Name)
	choices := []string{slug}
	if p.AtHome(it) && len(it.Name) <= maxName && (it.Form == ir.KindSkill || p.loadsDocument(it.Path)) {
		choices[0] = it.Name
	}
	if p.Host.Documents.SharedNames {
		choices = append(choices, Slug(p.Name+"-"+slug))
	}
	if it.Kind != ir.KindSkill {
		choices = append(choices, Slug(slug+"-"+string(it.Kind)))
	}
	namespace := it.Form
	if namespace == ir.KindCommand {
		namespace = ir.KindSkill // users invoke both after a slash
	}
	it.As = taken.Claim(string(namespace), choices...)
	switch {
	case it.As != choices[0]:
		it.Note("named %s, since %s is taken", it.As, choices[0])
	case it.As != it.Name:
		it.Note("named %s", it.As)
	}
}

// placeFile leaves a document where it is if the host would find it there under
// the right name.
func (p *Plugin) placeFile(it *Item, folder string, occupied Taken) {
	extensions := p.Host.Documents.Extensions
	it.Dest = path.Join(folder, Slug(it.As)+extensions[0])
	if it.Dest == it.Path || p.AtHome(it) && it.As == it.Name && inFolder(it.Path, folder, extensions) {
		it.Dest = it.Path
		return
	}
	for n := 2; occupied[it.Dest]; n++ {
		it.Dest = path.Join(folder, Slug(it.As)+"-"+strconv.Itoa(n)+extensions[0])
	}
	occupied[it.Dest] = true
}

// placeFolder leaves a skill or hook pack where it is, unless it needs a folder of
// its own or one with another name.
func (p *Plugin) placeFolder(it *Item, parent, file string, taken, occupied Taken) {
	namespace, dir := folders(parent), path.Dir(it.Path)
	stays := it.Form == it.Kind && dir != "." && path.Base(it.Path) == file && (it.HookPack == nil || path.Dir(dir) == parent)
	if stays && (!p.Host.Documents.SharedNames || taken.take(namespace, path.Base(dir))) {
		it.Dest = it.Path
		return
	}
	for {
		dir = path.Join(parent, taken.Claim(namespace, Slug(it.As)))
		if !occupied[dir] {
			it.Dest = path.Join(dir, file)
			return
		}
	}
}
