package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// maxOpen bounds the files that a server is asked to keep open.
const maxOpen = 32

// view is what the server has been told about the files.
type view struct {
	disk    snapshot
	open    []*document // least recently used first
	version int         // of the document that was sent last
	changed bool        // whether any file has changed since the server's start
	unread  bool        // whether the server may still be reading a change
	// readiness is how far the server is known to have got with these files.
	readiness readiness
}

type document struct {
	path, text string
	// stale says that this file or another has changed since the server was asked to check it.
	stale bool
	// savedEarly says that the server may have been reading a change at the last save.
	savedEarly bool
}

// sync tells the server of every change on disk, and has it open the file at path.
// If path is empty it opens any file, since some servers load a project only when one
// is open. It returns that file, or nil if there is none.
func (s *session) sync(ctx context.Context, path string) (*document, error) {
	disk := scan(ctx, s.root)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	diskChanged := s.syncDisk(disk)
	openChanged := s.syncOpen()
	if diskChanged || openChanged {
		s.view.changed, s.view.unread = true, true
		for _, d := range s.view.open {
			d.stale = true
		}
	}
	switch {
	case path != "":
		return s.focus(ctx, path)
	case len(s.view.open) > 0:
		return s.focus(ctx, s.view.open[len(s.view.open)-1].path)
	}
	for _, path := range onePerFolder(s.sourceFiles(disk)) {
		if d, err := s.focus(ctx, path); err == nil {
			return d, nil
		}
	}
	return nil, nil
}

// syncDisk sends the events that a file watcher would have sent since the last scan.
func (s *session) syncDisk(disk snapshot) (changed bool) {
	const method = "workspace/didChangeWatchedFiles"
	globs, _ := s.client.registered(method)
	var events []object
	for path, kind := range s.view.disk.changes(disk) {
		if _, ours := s.language(path); (ours || matchesAny(globs, s.root, path)) && (s.confined == nil || s.confined.MayRead(path)) {
			events = append(events, object{"uri": fileURI(path), "type": kind})
			if kind == fileCreated { // A server may list the whole workspace again to find it.
				s.view.readiness = unready
			}
		}
	}
	s.view.disk = disk
	if len(events) == 0 {
		return false
	}
	s.conn.notify(method, object{"changes": events})
	return true
}

// syncOpen compares open files by contents, since an edit may keep the size and the time.
func (s *session) syncOpen() (changed bool) {
	for i, d := range slices.Backward(s.view.open) {
		text, err := s.readForServer(d.path)
		switch {
		case err != nil:
			s.closeDocument(i)
			changed = true
		case text != d.text:
			d.text = text
			s.didChange(d)
			changed = true
		}
	}
	return changed
}

// readForServer returns the text of a file, unless the server's sandbox keeps that from it.
// A sandbox leaves out a workspace that is the home folder, and a state folder within one.
func (s *session) readForServer(path string) (string, error) {
	file, err := s.workspace.open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if s.confined != nil {
		// The server may have put a link at the path, so we ask which file was opened.
		if opened, err := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd())); err != nil || !s.confined.MayRead(opened) {
			return "", &fs.PathError{Op: "open", Path: path, Err: fs.ErrPermission}
		}
	}
	return readText(file)
}

// focus opens a file, or has it checked again if it is stale.
func (s *session) focus(ctx context.Context, path string) (*document, error) {
	if i := slices.IndexFunc(s.view.open, func(d *document) bool { return d.path == path }); i >= 0 {
		d := s.view.open[i]
		s.view.open = append(slices.Delete(s.view.open, i, i+1), d)
		if d.stale {
			s.recheck(ctx, d)
		}
		return d, nil
	}
	text, err := s.readForServer(path)
	if err != nil {
		return nil, err
	}
	if len(s.view.open) == maxOpen {
		s.closeDocument(0)
	}
	d := &document{path: path, text: text}
	s.view.open = append(s.view.open, d)
	s.didOpen(d)
	if s.view.changed {
		s.didSave(d)
	}
	return d, nil
}

// recheck has the server check an open file against what it now knows. A server that
// only pushes diagnostics may not repeat a report that is unchanged, and its silence
// cannot be told from slowness. It does report on a file that is opened, though.
func (s *session) recheck(ctx context.Context, d *document) {
	if s.pullsDiagnostics() {
		s.didChange(d)
	} else {
		s.didClose(d)
		s.awaitRead(ctx) // The empty report for a closed file must not pass for the new one.
		s.didOpen(d)
		s.didSave(d)
	}
	d.stale = ctx.Err() != nil
}

func (s *session) didOpen(d *document) {
	item := s.nextVersion(d)
	item["languageId"], _ = s.language(d.path)
	item["text"] = d.text
	s.conn.notify("textDocument/didOpen", object{"textDocument": item})
}

func (s *session) nextVersion(d *document) object {
	s.view.version++
	s.client.expect(d.path, s.view.version)
	return object{"uri": fileURI(d.path), "version": s.view.version}
}

// didChange sends the whole text, which suits full and incremental sync alike. For a
// server that takes no changes, it closes the file and opens it again.
func (s *session) didChange(d *document) {
	const full, incremental = "1", "2"
	options := s.capabilities["textDocumentSync"] // This is a kind, or an object that has one.
	switch cmp.Or(string(section(options, "change")), string(options)) {
	case full, incremental:
		s.conn.notify("textDocument/didChange", object{"textDocument": s.nextVersion(d), "contentChanges": []object{{"text": d.text}}})
	default:
		s.didClose(d)
		s.didOpen(d)
	}
	s.didSave(d)
}

// didSave is what makes some servers run their compiler.
func (s *session) didSave(d *document) {
	options := s.saveOptions()
	if !offered(options) {
		return
	}
	saved := aboutDocument(d.path)
	if offered(section(options, "includeText")) {
		saved["text"] = d.text
	}
	d.savedEarly = s.view.unread
	s.conn.notify("textDocument/didSave", saved)
}

// repeatSave saves a file again once the server has had time to read the changes. A
// server may read them in the background and then silently cancel what it has begun,
// even the start of its compiler. rust-analyzer does.
func (s *session) repeatSave(ctx context.Context, d *document) error {
	if s.view.unread {
		s.awaitRead(ctx)
		if err := s.sleep(ctx, quietPeriod); err != nil {
			return err
		}
		s.view.unread = false
	}
	s.didSave(d)
	return s.sleep(ctx, slowCheckDelay) // The view stays locked, or another call's change could cancel this save too.
}

func (s *session) saveOptions() json.RawMessage {
	return section(s.capabilities["textDocumentSync"], "save")
}

func (s *session) didClose(d *document) {
	s.client.expect(d.path, closed)
	s.conn.notify("textDocument/didClose", aboutDocument(d.path))
}

// closeOthers closes every file but the one at path.
func (s *session) closeOthers(path string) {
	for i, d := range slices.Backward(s.view.open) {
		if d.path != path {
			s.closeDocument(i)
		}
	}
}

func (s *session) closeDocument(i int) {
	s.didClose(s.view.open[i])
	s.view.open = slices.Delete(s.view.open, i, i+1)
}
