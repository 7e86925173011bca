package indexes

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bundlec/bundlec/ir/text"
)

// uvIndexes are the keys of a uv.toml that name indexes, at its top or under [pip].
type uvIndexes struct {
	Index []struct {
		Name, URL, Format string
		Default, Explicit bool
	}
	IndexURL      string   `toml:"index-url"`
	ExtraIndexURL []string `toml:"extra-index-url"`
	NoIndex       bool     `toml:"no-index"`
}

type uvFile struct {
	uvIndexes
	Pip     uvIndexes
	Proxy   string   `toml:"https-proxy"`
	NoProxy []string `toml:"no-proxy"`
	// These take a date, an age or false.
	ExcludeNewer        any            `toml:"exclude-newer"`
	ExcludeNewerPackage map[string]any `toml:"exclude-newer-package"`
}

// uvSettings reads uv's variables and then its files, so that the one that counts most is first.
func (u User) uvSettings() (p Python, err error) {
	for _, variable := range []string{"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"} {
		list := listed(u.Getenv(variable), variable, variable == "UV_DEFAULT_INDEX" || variable == "UV_INDEX_URL")
		for i, index := range list {
			if name, address, ok := strings.Cut(index.Address, "="); ok && !strings.Contains(name, ":") {
				list[i].Name, list[i].Address = name, address
			}
		}
		p.add(list, false)
	}
	p.CAFile, p.Cutoff = u.Getenv("SSL_CERT_FILE"), Cutoff{u.Getenv("UV_EXCLUDE_NEWER"), map[string]string{}}
	for _, path := range u.uvFiles() {
		file, fileErr := readUVFile(path)
		err = cmp.Or(err, fileErr)
		p.add(file.indexes(path), false)
		p.add(file.Pip.indexes(path), true)
		p.Proxy, p.NoProxy = cmp.Or(p.Proxy, file.Proxy), cmp.Or(p.NoProxy, strings.Join(file.NoProxy, ","))
		if file.ExcludeNewer != nil {
			p.Cutoff.Date = cmp.Or(p.Cutoff.Date, fmt.Sprint(file.ExcludeNewer))
		}
		for name, date := range file.ExcludeNewerPackage {
			p.Cutoff.Exceptions[name] = cmp.Or(p.Cutoff.Exceptions[name], fmt.Sprint(date))
		}
	}
	if p.Cutoff.Date == "false" {
		p.Cutoff.Date = ""
	}
	return p, err
}

// uvFiles returns the user's uv.toml and the system's.
func (u User) uvFiles() []string {
	if path := u.Getenv("UV_CONFIG_FILE"); path != "" {
		return []string{path}
	}
	if isTrue(u.Getenv("UV_NO_CONFIG")) {
		return nil
	}
	user, system := u.configDirs()
	found := existing(system, "uv", "uv.toml")
	return append(existing([]string{user}, "uv", "uv.toml"), found[:min(1, len(found))]...)
}

// readUVFile fails on a file that it cannot understand, which may name a private index.
func readUVFile(path string) (file uvFile, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return file, fmt.Errorf("cannot read uv's configuration: %w", err)
	}
	if err := toml.Unmarshal(text.Decode(data), &file); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			path += ":" + strconv.Itoa(line)
		}
		return file, fmt.Errorf("%s: %w", path, err)
	}
	if file.NoIndex || file.Pip.NoIndex {
		return file, noIndexError(path)
	}
	for _, index := range file.Index {
		if index.Format == "flat" && !index.Explicit {
			return file, fmt.Errorf("%s names a flat index, and bundlec reads only those with a page for each project; set UV_CONFIG_FILE to a file without it", path)
		}
	}
	return file, nil
}

func (f uvIndexes) indexes(path string) (list []Index) {
	for _, index := range f.Index {
		if !index.Explicit { // Such an index serves only the packages that a project assigns to it.
			list = append(list, Index{Name: index.Name, Address: index.URL, Origin: path, isDefault: index.Default})
		}
	}
	return slices.Concat(list, listed(f.IndexURL, path, true), listed(strings.Join(f.ExtraIndexURL, " "), path, false))
}
