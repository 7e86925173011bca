package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/runtime/builtin"
)

// subject is what a tool is asked about.
type subject int

const (
	aboutPosition subject = iota
	aboutFile
	aboutWorkspace
)

// operation is one tool, the same for every server.
type operation struct {
	name        names.LSPOperation
	description string
	subject     subject
	needs       readiness
	method      string
	capability  string // by which a server offers the method; empty if it need not
	answer      func(ctx context.Context, s *session, method string, q *query) (string, error)
}

var operations = []operation{
	{names.LSPHover, "Show the type and documentation of the symbol at a position.",
		aboutPosition, settled, "textDocument/hover", "hoverProvider", hover},
	{names.LSPDefinition, "Find where the symbol at a position is defined.",
		aboutPosition, loaded, definitionMethod, "definitionProvider", locations},
	{names.LSPReferences, "Find every use of the symbol at a position.",
		aboutPosition, loaded, referencesMethod, "referencesProvider", locations},
	{names.LSPDiagnostics, "List the errors and warnings of a file as it is on disk.",
		aboutFile, checking, diagnosticsMethod, "", diagnostics},
	{names.LSPDocumentSymbols, "Outline the symbols of a file.",
		aboutFile, settled, outlineMethod, "documentSymbolProvider", outline},
	{names.LSPWorkspaceSymbols, "Search the workspace for symbols by name.",
		aboutWorkspace, loaded, "workspace/symbol", "workspaceSymbolProvider", search},
}

const (
	definitionMethod  = "textDocument/definition"
	referencesMethod  = "textDocument/references"
	diagnosticsMethod = "textDocument/diagnostic"
	outlineMethod     = "textDocument/documentSymbol"
)

func (op operation) schema() json.RawMessage {
	properties := `"uri":{"type":"string","description":"A path or file: URI in the workspace"}`
	required := `"uri"`
	switch op.subject {
	case aboutWorkspace:
		properties, required = `"query":{"type":"string"}`, `"query"`
	case aboutPosition:
		properties += `,"line":{"type":"integer","description":"Zero-based"}` +
			`,"character":{"type":"integer","description":"Zero-based, in UTF-16 units"}`
		required += `,"line","character"`
	}
	if op.method == referencesMethod {
		properties += `,"includeDeclaration":{"type":"boolean","default":true}`
	}
	return json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":[` + required + `]}`)
}

// query is one call, with its arguments checked.
type query struct {
	path   string // empty for a call about the workspace
	name   string // what such a call searches for
	params object
	// unfinished is the title of work that may make the answer incomplete.
	unfinished string
}

func (s *server) parse(op operation, raw json.RawMessage) (*query, error) {
	args := struct {
		URI                string
		Query              *string
		Line, Character    *int
		IncludeDeclaration bool
	}{IncludeDeclaration: true}
	if err := builtin.Decode(raw, &args); err != nil {
		return nil, err
	}
	switch {
	case op.subject == aboutWorkspace && args.Query == nil:
		return nil, errors.New(`the argument "query" is required`)
	case op.subject == aboutWorkspace:
		return &query{name: *args.Query, params: object{"query": *args.Query}}, nil
	case args.URI == "":
		return nil, errors.New(`the argument "uri" is required`)
	}

	path, err := s.workspace.resolve(args.URI)
	if err != nil {
		return nil, err
	}
	if _, ok := s.language(path); !ok {
		return nil, fmt.Errorf("%s is not for the language server %s, which reads %s", s.workspace.show(path), s.Key, s.extensions())
	}
	contents, err := s.workspace.read(path)
	if err != nil {
		return nil, err
	}
	q := &query{path: path, params: aboutDocument(path)}
	if op.subject == aboutFile {
		return q, nil
	}

	lines := splitLines(contents)
	switch {
	case args.Line == nil || args.Character == nil || *args.Line < 0 || *args.Character < 0:
		return nil, errors.New(`the arguments "line" and "character" are required, and count from 0`)
	case *args.Line >= len(lines):
		return nil, fmt.Errorf("%s has no line %d: its lines are 0 to %d", s.workspace.show(path), *args.Line, len(lines)-1)
	}
	// The protocol reads a column past the end as the end, but not every server does.
	q.params["position"] = position{*args.Line, min(*args.Character, utf16Length(lines[*args.Line]))}
	if op.method == referencesMethod {
		q.params["context"] = object{"includeDeclaration": args.IncludeDeclaration}
	}
	return q, nil
}

func hover(ctx context.Context, s *session, method string, q *query) (string, error) {
	var result struct{ Contents oneOrMany[markup] }
	if err := s.request(ctx, method, q.params, &result); err != nil {
		return "", err
	}
	var parts []string
	for _, part := range result.Contents {
		if part := strings.TrimSpace(string(part)); part != "" {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return "There is no information at that position.", nil
	}
	return s.redactor.Mask(strings.Join(parts, "\n\n"), redact.InData), nil
}

func locations(ctx context.Context, s *session, method string, q *query) (string, error) {
	var result oneOrMany[location]
	if err := s.request(ctx, method, q.params, &result); err != nil {
		return "", err
	}
	found := make([]finding, len(result))
	for i, l := range result {
		found[i] = l.finding()
	}
	return s.workspace.render(sorted(found), "result"), nil
}

func outline(ctx context.Context, s *session, method string, q *query) (string, error) {
	var result []symbol
	if err := s.request(ctx, method, q.params, &result); err != nil {
		return "", err
	}
	return s.workspace.render(sorted(flatten(result, q.path, "")), "symbol"), nil
}
