package lsp

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// maxOpen bounds the files that a server is asked to keep open.
const maxOpen = 32

// editor is what the server believes about the files.
type editor struct {
	turn    chan struct{} // a lock that a caller can give up waiting for
	root    string
	disk    snapshot
	open    []document // least recently asked about first
	version int
}

type document struct {
	path, text string
	// stale says that other files changed since it was sent.
	stale bool
}

func newEditor(ctx context.Context, root string) editor {
	return editor{turn: make(chan struct{}, 1), root: root, disk: scan(ctx, root)}
}

// sync tells the server of every change on disk, and has it open the file at
// path. With no path any file serves, since some servers load a project only
// when one is open. It returns that file, if there is one.
func (s *session) sync(ctx context.Context, path string) (opened string, err error) {
	e := &s.editor
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	changed, err := s.syncDisk(ctx)
	if err == nil {
		err = s.syncOpen(ctx, changed)
	}
	switch {
	case err != nil:
		return "", err
	case path != "":
		return path, s.focus(ctx, path)
	case len(e.open) > 0:
		return e.open[0].path, nil
	case len(s.Languages) == 0:
		return "", nil // there is no telling which files are the server's
	}
	for _, path := range slices.Sorted(maps.Keys(e.disk)) {
		if _, ok := s.language(path); ok && s.focus(ctx, path) == nil {
			return path, nil
		}
	}
	return "", nil
}

// syncDisk stands in for a file watcher.
func (s *session) syncDisk(ctx context.Context) (changed bool, err error) {
	const method = "workspace/didChangeWatchedFiles"
	now := scan(ctx, s.editor.root)
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	watchers := parseWatchers(s.state.options(method))
	var events []object
	for path, kind := range s.editor.disk.changes(now) {
		if _, ours := s.language(path); ours || watchers.match(s.editor.root, path) {
			events = append(events, object{"uri": fileURI(path), "type": kind})
			if kind == fileCreated { // a server may list the whole workspace again to find it
				s.warm.Store(false)
			}
		}
	}
	if len(events) > 0 {
		if err := s.conn.notify(ctx, method, object{"changes": events}); err != nil {
			return false, err
		}
	}
	s.editor.disk = now
	return len(events) > 0, nil
}

// syncOpen compares open files by contents, which no kept size or time can fool.
func (s *session) syncOpen(ctx context.Context, changed bool) error {
	e := &s.editor
	for i, d := range slices.Backward(e.open) {
		text, err := s.workspace.read(d.path)
		switch {
		case err != nil:
			err = s.closeDocument(ctx, i)
		case text != d.text:
			err = s.resend(ctx, &e.open[i], text)
		default:
			continue
		}
		if err != nil {
			return err
		}
		changed = true
	}
	for i := range e.open {
		e.open[i].stale = e.open[i].stale || changed
	}
	return nil
}

// focus opens a file. One that is stale is sent again: the diagnostics of a new
// version are known to be newer than the changes around it.
func (s *session) focus(ctx context.Context, path string) error {
	e := &s.editor
	if i := slices.IndexFunc(e.open, func(d document) bool { return d.path == path }); i >= 0 {
		d := e.open[i]
		e.open = append(slices.Delete(e.open, i, i+1), d)
		if !d.stale {
			return nil
		}
		return s.resend(ctx, &e.open[len(e.open)-1], d.text)
	}
	if len(e.open) == maxOpen {
		if err := s.closeDocument(ctx, 0); err != nil {
			return err
		}
	}
	text, err := s.workspace.read(path)
	if err != nil {
		return err
	}
	if err := s.didOpen(ctx, path, text); err != nil {
		return err
	}
	e.open = append(e.open, document{path: path, text: text})
	return nil
}

func (s *session) didOpen(ctx context.Context, path, text string) error {
	item := s.nextVersion(path)
	item["languageId"], _ = s.language(path)
	item["text"] = text
	return s.conn.notify(ctx, "textDocument/didOpen", object{"textDocument": item})
}

func (s *session) didClose(ctx context.Context, path string) error {
	return s.conn.notify(ctx, "textDocument/didClose", aboutDocument(path))
}

func (s *session) nextVersion(path string) object {
	s.editor.version++
	s.state.expect(path, s.editor.version)
	return object{"uri": fileURI(path), "version": s.editor.version}
}

// resend gives the whole text, which suits full and incremental sync alike. A
// server that takes no changes has the file opened anew.
func (s *session) resend(ctx context.Context, d *document, text string) (err error) {
	options := s.capabilities["textDocumentSync"] // a kind, or an object that has one
	const full, incremental = "1", "2"
	if kind := cmp.Or(string(section(options, "change")), string(options)); kind == full || kind == incremental {
		err = s.conn.notify(ctx, "textDocument/didChange", object{"textDocument": s.nextVersion(d.path), "contentChanges": []object{{"text": text}}})
	} else {
		err = cmp.Or(s.didClose(ctx, d.path), s.didOpen(ctx, d.path, text))
	}
	if err != nil {
		return err
	}
	d.text, d.stale = text, false

	if !offered(section(options, "save")) {
		return nil
	}
	saved := aboutDocument(d.path)
	if offered(section(options, "save.includeText")) {
		saved["text"] = text
	}
	return s.conn.notify(ctx, "textDocument/didSave", saved)
}

func (s *session) closeDocument(ctx context.Context, i int) error {
	path := s.editor.open[i].path
	if err := s.didClose(ctx, path); err != nil {
		return err
	}
	s.editor.open = slices.Delete(s.editor.open, i, i+1)
	s.state.forget(path)
	return nil
}
