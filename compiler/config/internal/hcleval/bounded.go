package hcleval

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/bundlec/bundlec/compiler/config/internal/value"
)

// What a bounded file stays within.
const (
	boundedSize      = 1 << 20
	boundedResult    = 16 << 20
	boundedOperators = 256
	boundedDigits    = 20
)

// Bounded reports whether evaluating src is sure to be cheap: it has no loop,
// arithmetic or function but env, nests little, and its variables and locals
// cannot multiply into much. It reads tokens, as parsing is not yet known to be safe.
func Bounded(src []byte) bool {
	if len(src) > boundedSize {
		return false
	}
	tokens, _ := hclsyntax.LexConfig(src, "", hcl.InitialPos) // Evaluate reports these
	var (
		open      []hclsyntax.TokenType // what would close each level
		operators int
		topLevel  string // the type of the block that we are in
		// No value is larger than largest, and the result has uses of them.
		largest, uses = len(src), 1
	)
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace:
			open = append(open, hclsyntax.TokenCBrace)
		case hclsyntax.TokenOBrack:
			open = append(open, hclsyntax.TokenCBrack)
		case hclsyntax.TokenTemplateInterp:
			open = append(open, hclsyntax.TokenTemplateSeqEnd)
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenTemplateSeqEnd:
			// After a stray one, there is no knowing how deep the parser is.
			if len(open) == 0 || open[len(open)-1] != token.Type {
				return false
			}
			open = open[:len(open)-1]
		case hclsyntax.TokenOParen:
			if operators++; i == 0 || !isCheapCall(tokens[i-1]) {
				return false
			}
		case hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenAnd, hclsyntax.TokenOr,
			hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual:
			operators++
		case hclsyntax.TokenNumberLit:
			if len(token.Bytes) > boundedDigits || bytes.ContainsAny(token.Bytes, "eE") {
				return false
			}
		case hclsyntax.TokenIdent:
			switch word := string(token.Bytes); {
			case word == "for":
				return false
			case (word == "local" || word == "var") && topLevel == "locals":
				largest *= 2
			case word == "local" || word == "var":
				uses++
			case len(open) == 0 && (i == 0 || tokens[i-1].Type != hclsyntax.TokenIdent):
				topLevel = word
			}
		case hclsyntax.TokenCParen, hclsyntax.TokenEqual, hclsyntax.TokenColon, hclsyntax.TokenComma, hclsyntax.TokenDot,
			hclsyntax.TokenOQuote, hclsyntax.TokenCQuote, hclsyntax.TokenQuotedLit,
			hclsyntax.TokenOHeredoc, hclsyntax.TokenCHeredoc, hclsyntax.TokenStringLit,
			hclsyntax.TokenComment, hclsyntax.TokenNewline, hclsyntax.TokenEOF:
		default:
			return false
		}
		if len(open) > value.MaxDepth || operators > boundedOperators || largest*uses > boundedResult {
			return false
		}
	}
	return true
}

// isCheapCall reports whether a parenthesis after this token calls env, or nothing.
func isCheapCall(before hclsyntax.Token) bool {
	return string(before.Bytes) == "env" || before.Type == hclsyntax.TokenEqual
}
