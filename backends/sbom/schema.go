package sbom

import (
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/tree"
)

// document is the part of CycloneDX 1.6 that we write.
type document struct {
	Schema       string `json:"$schema"`
	Format       string `json:"bomFormat"`
	SpecVersion  string `json:"specVersion"`
	SerialNumber string `json:"serialNumber"`
	Version      int    `json:"version"`
	Metadata     struct {
		Tools struct {
			Components []component `json:"components"`
		} `json:"tools"`
		Component component `json:"component"`
	} `json:"metadata"`
	Components   []component   `json:"components"`
	Services     []service     `json:"services,omitempty"`
	Dependencies []dependency  `json:"dependencies"`
	Compositions []composition `json:"compositions,omitempty"`
}

type component struct {
	Ref        string      `json:"bom-ref,omitempty"`
	Type       string      `json:"type"`
	Group      string      `json:"group,omitempty"`
	Name       string      `json:"name"`
	Version    string      `json:"version,omitempty"`
	PURL       string      `json:"purl,omitempty"`
	Hashes     []hash      `json:"hashes,omitempty"`
	Licenses   []license   `json:"licenses,omitempty"`
	Pedigree   pedigree    `json:"pedigree,omitzero"`
	References []reference `json:"externalReferences,omitempty"`
	Properties []property  `json:"properties,omitempty"`
}

// service is a remote server.
type service struct {
	Ref           string     `json:"bom-ref"`
	Name          string     `json:"name"`
	Endpoints     []string   `json:"endpoints,omitempty"`
	TrustBoundary bool       `json:"x-trust-boundary"`
	Properties    []property `json:"properties"`
}

// composition is how CycloneDX says that the dependencies of some entries are not known.
type composition struct {
	Aggregate    string   `json:"aggregate"`
	Dependencies []string `json:"dependencies"`
}

type pedigree struct {
	Ancestors []component `json:"ancestors"`
	Patches   []patch     `json:"patches"`
}

type patch struct {
	Type string `json:"type"`
	Diff struct {
		URL string `json:"url"`
	} `json:"diff"`
}

type hash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

type license struct {
	Expression string `json:"expression,omitempty"`
	License    struct {
		ID   string `json:"id,omitempty"`
		Name string `json:"name,omitempty"`
	} `json:"license,omitzero"`
}

type reference struct {
	Type    string `json:"type"`
	URL     string `json:"url"`
	Comment string `json:"comment,omitempty"`
	Hashes  []hash `json:"hashes,omitempty"`
}

type property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type dependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn,omitempty"`
}

// properties takes names and values in turn, and leaves out the empty ones.
func properties(pairs ...string) []property {
	var list []property
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			list = append(list, property{"bundlec:" + pair[0], pair[1]})
		}
	}
	return list
}

func treeHash(sum tree.Sum) []hash { return []hash{{"SHA-256", sum.Hex()}} }

// integrityHash reads a digest in our form or in npm's.
func integrityHash(integrity string) []hash {
	digest, err := tree.ParseIntegrity(integrity)
	if err != nil {
		return nil
	}
	return []hash{{digest.Hash.String(), hex.EncodeToString(digest.Sum)}}
}

// commonLicenses are SPDX identifiers. The schema refuses an identifier that is
// not on SPDX's list, so any other text is given as a licence's name.
var commonLicenses = strings.Fields(`0BSD AFL-2.1 AGPL-3.0 AGPL-3.0-only AGPL-3.0-or-later Apache-2.0 Artistic-2.0
	BlueOak-1.0.0 BSD-2-Clause BSD-3-Clause BSL-1.0 BUSL-1.1 CC-BY-3.0 CC-BY-4.0 CC-BY-SA-4.0 CC0-1.0 Elastic-2.0 EPL-2.0
	EUPL-1.2 GPL-2.0 GPL-2.0-only GPL-2.0-or-later GPL-3.0 GPL-3.0-only GPL-3.0-or-later ISC LGPL-2.1 LGPL-2.1-only
	LGPL-2.1-or-later LGPL-3.0 LGPL-3.0-only LGPL-3.0-or-later MIT MIT-0 MPL-2.0 OFL-1.1 Python-2.0 Unlicense WTFPL Zlib`)

func licenses(declared string) []license {
	var l license
	words := strings.FieldsFunc(declared, func(r rune) bool { return r == ' ' || r == '(' || r == ')' })
	switch {
	case len(words) == 0:
		return nil
	case !isExpression(words):
		l.License.Name = declared
	case len(words) == 1:
		l.License.ID = words[0]
	default:
		l.Expression = declared
	}
	return []license{l}
}

func isExpression(words []string) bool {
	for i, word := range words {
		if i%2 == 0 && !slices.Contains(commonLicenses, word) || i%2 == 1 && word != "AND" && word != "OR" {
			return false
		}
	}
	return len(words)%2 == 1
}

// packageURL returns a package URL, in which a scope's "@" and a version's "+" are escaped.
func packageURL(kind, name, version string) string {
	purl := "pkg:" + kind + "/" + strings.Replace(name, "@", "%40", 1)
	if version != "" {
		purl += "@" + url.QueryEscape(version)
	}
	return purl
}

// validURL rules out paths and git's "user@host:path", which the schema refuses.
var validURL = regexp.MustCompile(`^[a-z+]+://[\w.~:/?#@!$&'()*+,;=%-]+$`)
