// Package edit changes the text of an HCL config and leaves every other byte as
// it was: comments, spacing, line endings and a UTF-8 byte-order mark.
package edit

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/bundlec/bundlec/ir/text"
)

// Attribute is one line of a new block. It is left out if Value is empty.
type Attribute struct{ Name, Value string }

// File is a config being edited.
type File struct {
	mark, text []byte
}

// Open starts to edit a config. One in UTF-16 becomes UTF-8.
func Open(data []byte) *File {
	f := &File{text: text.Decode(data)}
	if mark := []byte("\uFEFF"); bytes.HasPrefix(data, mark) {
		f.mark = mark
	}
	return f
}

// Bytes returns the config as it now is.
func (f *File) Bytes() []byte { return slices.Concat(f.mark, f.text) }

// Append adds a block at the end.
func (f *File) Append(blockType, label string, attributes ...Attribute) {
	addition := hclwrite.NewEmptyFile()
	if len(f.text) > 0 && !bytes.HasSuffix(f.text, []byte("\n")) {
		addition.Body().AppendNewline()
	}
	if len(f.text) > 0 {
		addition.Body().AppendNewline()
	}
	body := addition.Body().AppendNewBlock(blockType, []string{label}).Body()
	for _, attr := range attributes {
		if attr.Value != "" {
			body.SetAttributeValue(attr.Name, cty.StringVal(attr.Value))
		}
	}
	added := addition.Bytes()
	if bytes.Contains(f.text, []byte("\r\n")) {
		added = bytes.ReplaceAll(added, []byte("\n"), []byte("\r\n"))
	}
	f.text = slices.Concat(f.text, added)
}

// Remove deletes a top-level block, and reports whether there was one. Comments
// outside its braces stay, since nothing says that they are about it alone.
func (f *File) Remove(blockType, label string) bool {
	blocks := f.blocks()
	i := slices.IndexFunc(blocks, func(b *hclsyntax.Block) bool {
		return b.Type == blockType && slices.Equal(b.Labels, []string{label})
	})
	if i < 0 {
		return false
	}
	before := bytes.TrimRight(f.text[:blocks[i].Range().Start.Byte], " \t")
	after := bytes.TrimLeft(f.text[blocks[i].Range().End.Byte:], " \t")
	if startsLine := len(before) == 0 || bytes.HasSuffix(before, []byte("\n")); startsLine {
		after, _ = cutLineEnd(after)
		// Of the blank lines on both sides of the block, one is enough.
		rest, blankFollows := cutLineEnd(after)
		if len(before) == 0 {
			after = rest
		} else if shorter := trimLineEnd(before); bytes.HasSuffix(shorter, []byte("\n")) && (blankFollows || len(after) == 0) {
			before = shorter
		}
	}
	f.text = slices.Concat(before, after)
	return true
}

func cutLineEnd(b []byte) ([]byte, bool) {
	return bytes.CutPrefix(bytes.TrimPrefix(b, []byte("\r")), []byte("\n"))
}

func trimLineEnd(b []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(b, []byte("\n")), []byte("\r"))
}

// Replace sets the attribute of that name and line to another string. It reports
// false if the old value is computed, and not written out.
func (f *File) Replace(line int, name, replacement string) bool {
	for pending := f.blocks(); len(pending) > 0; pending = append(pending[1:], pending[0].Body.Blocks...) {
		attr := pending[0].Body.Attributes[name]
		if attr == nil || attr.NameRange.Start.Line != line {
			continue
		}
		if literal, ok := attr.Expr.(*hclsyntax.TemplateExpr); ok && literal.IsStringLiteral() {
			at := literal.Range()
			f.text = slices.Concat(f.text[:at.Start.Byte], hclwrite.TokensForValue(cty.StringVal(replacement)).Bytes(), f.text[at.End.Byte:])
			return true
		}
	}
	return false
}

// blocks returns the top-level blocks. The caller has loaded the config, so it parses.
func (f *File) blocks() hclsyntax.Blocks {
	file, _ := hclsyntax.ParseConfig(f.text, "", hcl.InitialPos)
	return file.Body.(*hclsyntax.Body).Blocks
}
