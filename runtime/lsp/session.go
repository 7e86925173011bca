package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"golang.org/x/sync/semaphore"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/runtime/supervise"
)

// retryDelay comes before repeating a request that the server has put off.
const retryDelay = 40 * time.Millisecond

// process is what a session needs of a supervise.Process.
type process interface {
	Done() <-chan struct{}
	Wait(limit time.Duration) bool
	Err() error
	Explain(err error) error
	Terminate()
}

// session is one run of a language server.
type session struct {
	*server
	root         string // the folder that the server was told is its workspace
	redactor     *redact.Redactor
	process      process
	confined     *supervise.Launch // nil unless the server runs in a sandbox
	conn         *conn
	client       *client
	capabilities map[string]json.RawMessage
	// probeAnswered says that the server answers requests that it does not know.
	probeAnswered atomic.Bool

	viewLock *semaphore.Weighted // Unlike with a mutex, a caller can stop waiting for it.
	view     view
}

// start launches a server and initializes it.
func start(ctx context.Context, launcher *supervise.Launcher, config *server) (*session, error) {
	launch, err := launcher.Prepare(ctx, config)
	if err != nil {
		return nil, err
	}
	s := newSession(ctx, config, disk.RealPath(launch.Path(config.WorkspaceFolder)), launch.Redactor)
	if launch.Confined() {
		s.confined = launch
	}
	p, err := launch.Start()
	if err != nil {
		return nil, err
	}
	return s, s.connect(ctx, p, p.Stdout, p.Stdin)
}

// newSession scans the disk. It must come before the server's start, so that the
// server cannot read a file in a state older than the scan's.
func newSession(ctx context.Context, config *server, root string, redactor *redact.Redactor) *session {
	folders := []object{{"uri": fileURI(root), "name": filepath.Base(root)}}
	return &session{
		server:   config,
		root:     root,
		redactor: redactor,
		client:   newClient(config.Settings, folders),
		viewLock: semaphore.NewWeighted(1),
		view:     view{disk: scan(ctx, root)},
	}
}

// connect initializes the server, and terminates it if that fails.
func (s *session) connect(ctx context.Context, p process, stdout io.Reader, stdin io.Writer) error {
	s.process = p
	s.conn = newConn(stdout, stdin, jsonrpc2.HandlerWithError(s.client.handle))

	limit := s.ConnectTimeout()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not start within %s", limit))
	defer cancel()
	params := object{
		"processId":        os.Getpid(),
		"clientInfo":       object{"name": "bundlec"},
		"rootPath":         s.root,
		"rootUri":          fileURI(s.root),
		"workspaceFolders": s.client.folders,
		"capabilities":     json.RawMessage(clientCapabilities),
	}
	if s.confined != nil {
		params["processId"] = nil // see RelayWithoutProcessID
	}
	if s.InitializationOptions != nil {
		params["initializationOptions"] = s.InitializationOptions
	}
	var result struct{ Capabilities map[string]json.RawMessage }
	if err := s.conn.call(ctx, "initialize", params, &result); err != nil {
		defer p.Terminate()
		return s.explain(err)
	}
	s.capabilities = result.Capabilities
	s.conn.notify("initialized", object{})
	if s.Settings != nil {
		s.conn.notify("workspace/didChangeConfiguration", object{"settings": s.Settings})
	}
	s.probe()
	return nil
}

// prepare brings the server up to date for a request about the file at path, and waits
// for it to be as ready as the request needs, but no longer than waitLimit. It returns
// the title of the work that the server has not finished by then.
func (s *session) prepare(ctx context.Context, path string, needs readiness) (unfinished string, err error) {
	limited, cancel := context.WithTimeout(ctx, s.waitLimit())
	defer cancel()
	if s.viewLock.Acquire(ctx, 1) != nil {
		return "", context.Cause(ctx)
	}
	defer s.viewLock.Release(1)

	if needs == alone {
		s.closeOthers(path)
	}
	focused, err := s.sync(ctx, path)
	if err != nil {
		return "", err
	}
	lasting := min(needs, loaded) // The later stages hold for one request.
	behind := s.view.readiness < lasting || needs == alone
	if behind && focused != nil {
		// A new server may be silent only because it has not read its messages yet.
		if s.supports("documentSymbolProvider", outlineMethod) {
			_ = s.conn.call(limited, outlineMethod, aboutDocument(focused.path), nil) // Any answer will do.
		}
		if needs >= loaded && s.awaitLoaded(limited, focused) != nil {
			unfinished = untitledWork
		}
	}
	began := time.Now()
	unfinished = cmp.Or(s.awaitIdle(limited, func(c *client) time.Time {
		if behind {
			return latest(began, c.heard)
		}
		return time.Time{}
	}), unfinished)
	if needs == checking && s.pullsDiagnostics() && focused.savedEarly && s.repeatSave(limited, focused) != nil {
		unfinished = cmp.Or(unfinished, untitledWork)
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	s.view.readiness = max(s.view.readiness, lasting)
	return unfinished, nil
}

// request repeats a request for as long as the server asks it to. That is safe because
// all of our requests only read.
func (s *session) request(ctx context.Context, method string, params object, result any) error {
	for {
		err := s.conn.call(ctx, method, params, result)
		if failure, ok := errors.AsType[*responseError](err); !ok || !failure.isRetryable() {
			return err
		}
		if err := s.sleep(ctx, retryDelay); err != nil {
			return err
		}
	}
}

// supports reports whether the server offered a method, at the start or since.
func (s *session) supports(capability, method string) bool {
	_, registered := s.client.registered(method)
	return registered || offered(s.capabilities[capability])
}

// pullsDiagnostics reports whether diagnostics are to be requested, and not awaited.
func (s *session) pullsDiagnostics() bool { return s.supports("diagnosticProvider", diagnosticsMethod) }

func (s *session) findsDefinitions() bool { return s.supports("definitionProvider", definitionMethod) }

// offered reads a capability, which is true or an object of options.
func offered(capability json.RawMessage) bool {
	return capability != nil && string(capability) != "false" && string(capability) != "null"
}

// explain adds to an error what the process wrote to stderr, and how it ended if it has.
func (s *session) explain(err error) error {
	if errors.Is(err, errClosed) && s.process.Wait(2*supervise.StderrWait) {
		return s.process.Err()
	}
	return s.process.Explain(err)
}

// Done implements supervise.Instance.
func (s *session) Done() <-chan struct{} { return s.conn.ctx.Done() }

// Err implements supervise.Instance.
func (s *session) Err() error {
	if ended := s.process.Err(); ended != nil {
		return ended
	}
	return s.process.Explain(context.Cause(s.conn.ctx))
}

// Stop asks the server to exit, and then terminates it.
func (s *session) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), s.ShutdownTimeout())
	defer cancel()
	if s.conn.call(ctx, "shutdown", nil, nil) == nil {
		s.conn.notify("exit", nil)
		select {
		case <-s.process.Done():
		case <-ctx.Done():
		}
	}
	s.process.Terminate()
}
