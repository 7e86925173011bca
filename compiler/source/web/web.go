// Package web downloads over HTTP, within limits and without leaking credentials.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/bundlec/bundlec/ir/backoff"
	"github.com/bundlec/bundlec/ir/tree"
)

const (
	// MaxRedirects is how many redirects one fetch follows.
	MaxRedirects = 10
	attempts     = 3
)

var retryBackoff = backoff.Policy{Min: 250 * time.Millisecond, Max: time.Second}

// ErrNotFound reports a 404.
var ErrNotFound = errors.New("the server answered 404 Not Found")

// Client makes downloads. The zero Client is ready to use.
type Client struct {
	Transport http.RoundTripper
	// CheckHost, if set, can refuse each host before it is contacted, redirects included.
	CheckHost func(host string) error
}

// Get writes the body at address to w. Its errors hold no URL.
func (c Client) Get(ctx context.Context, address string, header http.Header, w io.Writer) error {
	_, err := c.GetPage(ctx, address, header, w)
	return err
}

// GetPage is Get for a body with links. It returns the URL that they are relative to,
// which is where any redirects ended.
func (c Client) GetPage(ctx context.Context, address string, header http.Header, w io.Writer) (*url.URL, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	maps.Copy(req.Header, header)
	req.Header.Set("User-Agent", "bundlec")
	resp, err := c.send(req)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer resp.Body.Close()
	err = copyBody(w, resp)
	return resp.Request.URL, cmp.Or(context.Cause(ctx), err)
}

func copyBody(w io.Writer, resp *http.Response) (err error) {
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	size := resp.ContentLength
	if size <= tree.MaxTreeSize {
		size, err = io.Copy(w, io.LimitReader(resp.Body, tree.MaxTreeSize+1))
	}
	if size > tree.MaxTreeSize {
		return fmt.Errorf("it is larger than the limit of %d MiB", tree.MaxTreeSize>>20)
	}
	return err
}

// send makes a request, and repeats it while the server says it is busy or
// drops the connection.
func (c Client) send(req *http.Request) (*http.Response, error) {
	if err := c.checkHost(req); err != nil {
		return nil, err
	}
	client := http.Client{Transport: LimitStalls(cmp.Or(c.Transport, http.DefaultTransport)), CheckRedirect: c.checkRedirect}
	var delay time.Duration
	for attempt := 1; ; attempt++ {
		resp, err := client.Do(req)
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err
		}
		dropped := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)
		busy := err == nil && (resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError)
		if attempt == attempts || !dropped && !busy {
			return resp, err
		}
		if busy {
			resp.Body.Close()
		}
		delay = retryBackoff.Next(delay)
		if !backoff.Sleep(req.Context(), delay) {
			return nil, req.Context().Err()
		}
	}
}

func (c Client) checkRedirect(req *http.Request, via []*http.Request) error {
	first := via[0].URL
	switch {
	case len(via) > MaxRedirects:
		return fmt.Errorf("it redirects more than %d times", MaxRedirects)
	case first.Scheme == "https" && req.URL.Scheme != "https":
		return errors.New("it redirects to a URL that is not https")
	case req.URL.Host != first.Host: // net/http would still trust a subdomain or another port.
		req.Header.Del("Authorization")
	}
	req.Header.Del("Referer") // It would reveal the query.
	return c.checkHost(req)
}

func (c Client) checkHost(req *http.Request) error {
	if c.CheckHost == nil {
		return nil
	}
	return c.CheckHost(req.URL.Host)
}
