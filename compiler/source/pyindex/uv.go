package pyindex

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bundlec/bundlec/compiler/source/web"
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
}

// uvSettings reads uv's variables and then its files, so that the one that counts most is first.
func uvSettings() (settings []setting, route web.Route, err error) {
	for _, variable := range []string{"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"} {
		for _, s := range listed(os.Getenv(variable), variable, variable == "UV_DEFAULT_INDEX" || variable == "UV_INDEX_URL") {
			if name, address, ok := strings.Cut(s.address, "="); ok && !strings.Contains(name, ":") {
				s.name, s.address = name, address
			}
			settings = append(settings, s)
		}
	}
	route.CAFile = os.Getenv("SSL_CERT_FILE")
	for _, path := range uvFiles() {
		file, err := readUVFile(path)
		if err != nil {
			return nil, route, err
		}
		settings = slices.Concat(settings, file.settings(path), file.Pip.settings(path))
		route.Proxy, route.NoProxy = cmp.Or(route.Proxy, file.Proxy), cmp.Or(route.NoProxy, strings.Join(file.NoProxy, ","))
	}
	return settings, route, nil
}

// uvFiles returns the user's uv.toml and the system's.
func uvFiles() []string {
	if path := os.Getenv("UV_CONFIG_FILE"); path != "" {
		return []string{path}
	}
	if isTrue(os.Getenv("UV_NO_CONFIG")) {
		return nil
	}
	user, system := configDirs()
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

func (f uvIndexes) settings(path string) (settings []setting) {
	for _, index := range f.Index {
		if !index.Explicit { // Such an index serves only the packages that a project assigns to it.
			settings = append(settings, setting{index.Name, index.URL, index.Default, path})
		}
	}
	return slices.Concat(settings, listed(f.IndexURL, path, true), listed(strings.Join(f.ExtraIndexURL, " "), path, false))
}
