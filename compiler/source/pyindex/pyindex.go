// Package pyindex fetches wheels through the cache, from the Python indexes and with the
// credentials that the user has configured for uv or pip. It stores neither.
//
// No file of the project or of a bundle can name an index. So, like the user's own npm
// registry, an index is not subject to the policy's allowed hosts.
package pyindex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/source/web"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

var namePattern = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// Options says where a Client keeps wheels.
type Options struct {
	CacheDir string
	Offline  bool
}

// Client talks to Python indexes. It is safe for concurrent use.
type Client struct {
	cache         cache.Cache
	offline       bool
	configuration func() (*configuration, error)
	// pages are kept by URL, since a project may have a wheel for every environment.
	pages cache.Memo[string, links]
	// digests are kept by file name, since many environments may use one wheel.
	digests cache.Memo[string, tree.Sum]
}

// New returns a Client. It reads nothing until it has to.
func New(opts Options) *Client {
	return &Client{cache: cache.Cache{Dir: opts.CacheDir}, offline: opts.Offline, configuration: sync.OnceValues(loadConfiguration)}
}

// Wheel returns a wheel of the project with the given normalized name, checked against its
// digest. Offline, the error for one that is not cached is cache.ErrMissing or cache.ErrDamaged.
func (c *Client) Wheel(ctx context.Context, project string, w ir.Wheel) (tree.File, error) {
	var download cache.Download
	if !c.offline {
		download = func(to io.Writer) error { return c.RedactError(c.download(ctx, project, w.File, to)) }
	}
	return c.cache.File(ctx, w.Digest.String(), download)
}

// Digest downloads a project's wheel to learn its digest, for an index that gives only another kind.
func (c *Client) Digest(ctx context.Context, project, file string) (tree.Sum, error) {
	return c.digests.Do(file, func() (tree.Sum, error) {
		integrity, err := c.cache.Add(ctx, file, func(to io.Writer) error { return c.RedactError(c.download(ctx, project, file, to)) })
		if err != nil {
			return tree.Sum{}, err
		}
		return tree.ParseSum(integrity)
	})
}

// IsIntact reports whether MarkIntact has been called for a wheel in the cache.
func (c *Client) IsIntact(wheel tree.Sum) bool { return disk.Exists(c.intactMark(wheel)) }

// MarkIntact notes in the cache that the files in a wheel match its RECORD.
func (c *Client) MarkIntact(ctx context.Context, wheel tree.Sum) {
	_ = c.cache.Mark(ctx, c.intactMark(wheel)) // Without it the next build checks again.
}

func (c *Client) intactMark(wheel tree.Sum) string {
	return c.cache.Path("blobs", wheel.Hex()+".intact")
}

// download takes a file from the first index that lists it. An index that fails ends the
// search, as it does for uv, or the next one would learn the name of a private project.
func (c *Client) download(ctx context.Context, project, file string, w io.Writer) error {
	if !namePattern.MatchString(project) {
		return fmt.Errorf("%.100q is not the normalized name of a Python package", project)
	}
	config, err := c.configuration()
	if err != nil {
		return err
	}
	var asked []string
	for _, index := range config.indexes {
		client := web.Client{Transport: authorizer{config, index}}
		page, err := c.page(ctx, client, index.url.JoinPath(project, "/").String())
		link := page[file]
		switch {
		case err != nil:
		case link == nil:
			asked = append(asked, index.String())
			continue
		case link.Scheme != "https" && link.Scheme != index.url.Scheme:
			err = errors.New("it lists a URL that is not https")
		default:
			err = client.Get(ctx, link.String(), nil, w)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", index, err)
		}
		return nil
	}
	if config.noDefault != nil {
		return config.noDefault
	}
	return fmt.Errorf("it is not listed by %s", strings.Join(asked, " or "))
}

// page returns the files on a project's page. A project that the index lacks has none.
func (c *Client) page(ctx context.Context, client web.Client, address string) (links, error) {
	return c.pages.Do(address, func() (links, error) {
		var body bytes.Buffer
		base, err := client.GetPage(ctx, address, http.Header{"Accept": {acceptedPages}}, &body)
		switch {
		case errors.Is(err, web.ErrNotFound):
			return nil, nil
		case err != nil:
			return nil, err
		}
		return parsePage(base, body.Bytes())
	})
}
