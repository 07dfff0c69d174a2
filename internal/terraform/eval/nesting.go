package eval

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kguard/internal/store/safefile"
)

// maxDepth is checked before any text is parsed: the parsers recurse, and Go
// cannot recover from a full stack.
const maxDepth = 1_000

// ErrTooDeep is the limit on nesting, in code, variables and plans.
var ErrTooDeep = safefile.Past("%d levels of nesting", maxDepth)

type lexer func(src []byte, filename string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// A directive lasts beyond its own braces.
var directives = map[string]int{"if": 1, "for": 1, "endif": -1, "endfor": -1}

// tooDeep counts the open brackets and directives, and the operators of the expressions in them.
func tooDeep(src []byte, lex lexer) bool {
	if !mayBeTooDeep(src) {
		return false
	}
	tokens, _ := lex(src, "", hcl.InitialPos) // the parser reports what is wrong
	starts, depth := []int{0}, 0              // starts has the depth just inside each open bracket
	afterOperand, last := false, hclsyntax.TokenNil
	for _, t := range tokens {
		top, operand := len(starts)-1, false
		switch t.Type {
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			continue
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc,
			hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			if afterOperand && t.Type == hclsyntax.TokenOBrack { // an index
				depth++
			} else if afterOperand && t.Type == hclsyntax.TokenOQuote { // the next key
				depth = starts[top]
			}
			depth++
			starts = append(starts, depth)
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc,
			hclsyntax.TokenTemplateSeqEnd:
			// After an equals sign, the parser takes it for a bad value.
			if operand = true; top > 0 && last != hclsyntax.TokenEqual {
				starts, depth = starts[:top], starts[top]-1
			}
		case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit:
			if operand = true; last == hclsyntax.TokenTemplateControl {
				starts[top] += directives[string(t.Bytes)]
			} else if afterOperand { // the next argument
				depth = starts[top]
			}
		case hclsyntax.TokenComma:
			depth = starts[top]
		case hclsyntax.TokenDot, hclsyntax.TokenColon, hclsyntax.TokenEqual, hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
		default: // an operator
			depth++
		}
		if afterOperand, last = operand, t.Type; depth > maxDepth {
			return true
		}
	}
	return false
}

// mayBeTooDeep spares most files a second pass of the lexer.
func mayBeTooDeep(src []byte) bool {
	signs := bytes.Count(src, []byte("=="))
	for _, sign := range []byte("?!-+*/%<>&|{{[[(") { // a brace can bring a string, and a bracket an index
		signs += bytes.Count(src, []byte{sign})
	}
	return signs >= maxDepth
}

// JSONTooDeep reports whether JSON, valid or not, nests past the limit.
func JSONTooDeep(src []byte) bool { return jsonTooDeep(src, false) }

// jsonTooDeep also looks into strings where they are templates, as in a configuration.
func jsonTooDeep(src []byte, templates bool) bool {
	depth := 0
	for i := 0; i < len(src) && depth <= maxDepth; i++ {
		switch src[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		case '"':
			start := i
			for i++; i < len(src)-1 && src[i] != '"'; i++ {
				if src[i] == '\\' {
					i++
				}
			}
			if templates && i-start > maxDepth && i < len(src) && templateTooDeep(src[start:i+1]) {
				return true
			}
		}
	}
	return depth > maxDepth
}

func templateTooDeep(quoted []byte) bool {
	var template string
	return json.Unmarshal(quoted, &template) == nil && tooDeep([]byte(template), hclsyntax.LexTemplate)
}

// fileTooDeep takes the syntax from the file's name.
func fileTooDeep(src []byte, path string) bool {
	if strings.HasSuffix(path, ".json") {
		return jsonTooDeep(src, true)
	}
	return tooDeep(src, hclsyntax.LexConfig)
}

// parseExpression returns false for one that is wrong or too deep.
func parseExpression(text string, at hcl.Range) (hclsyntax.Expression, bool) {
	if tooDeep([]byte(text), hclsyntax.LexExpression) {
		return nil, false
	}
	e, diags := hclsyntax.ParseExpression([]byte(text), at.Filename, at.Start)
	return e, !diags.HasErrors()
}
