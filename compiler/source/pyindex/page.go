package pyindex

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/bundlec/bundlec/ir/text"
)

const acceptedPages = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.2, text/html; q=0.01"

// links has the URL of each file of a project, by the file's name. The hashes that an
// index gives are not read, since only the lock's count.
type links map[string]*url.URL

// parsePage reads a project's page, in JSON (PEP 691) or HTML (PEP 503).
func parsePage(base *url.URL, page []byte) (links, error) {
	if bytes.HasPrefix(bytes.TrimSpace(page), []byte("{")) {
		return parseJSON(base, page)
	}
	return parseHTML(base, page), nil
}

func parseJSON(base *url.URL, page []byte) (links, error) {
	var doc struct {
		Files []struct{ Filename, URL string }
	}
	if err := json.Unmarshal(page, &doc); err != nil {
		return nil, fmt.Errorf("its answer is not a list of files: %w", text.ExplainJSON(err))
	}
	found := make(links)
	for _, file := range doc.Files {
		if link, err := base.Parse(file.URL); err == nil {
			found[file.Filename] = link
		}
	}
	return found, nil
}

// parseHTML takes a file's name from its URL and not from the link's text, as uv and pip do.
func parseHTML(base *url.URL, page []byte) links {
	found := make(links)
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		tag := tokens.Token()
		for _, attribute := range tag.Attr {
			if attribute.Key != "href" {
				continue
			}
			switch link, err := base.Parse(strings.TrimSpace(attribute.Val)); {
			case err != nil:
			case tag.DataAtom == atom.Base:
				base = link
			case tag.DataAtom == atom.A:
				found[path.Base(link.Path)] = link
			}
		}
	}
	return found
}
