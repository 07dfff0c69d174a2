package eval

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apparentlymart/go-textseg/v15/textseg"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kguard/internal/terraform/limit"
)

// HCL's parsers recurse, and Go cannot recover from a full stack. So depth is
// measured before any text is parsed.

type lexer func(src []byte, filename string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace: hclsyntax.TokenCBrace, hclsyntax.TokenOBrack: hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen: hclsyntax.TokenCParen, hclsyntax.TokenOQuote: hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc: hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateInterp: hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// A level is an open bracket or string.
type level struct {
	closer hclsyntax.TokenType
	// start is the depth just inside it. Each operator of an expression adds to that.
	start int
}

// tooDeep reports whether native syntax nests past the limit.
func tooDeep(src []byte, lex lexer) bool {
	if !mayBeTooDeep(src) {
		return false
	}
	tokens, _ := lex(src, "", hcl.InitialPos) // the parser reports what is wrong
	open, depth, last := []level{{}}, 0, hclsyntax.TokenNil
	for _, t := range tokens {
		top := &open[len(open)-1]
		switch kind := t.Type; {
		case kind == hclsyntax.TokenNewline, kind == hclsyntax.TokenComment:
			continue
		case last == hclsyntax.TokenTemplateControl && len(open) > 1:
			// A directive lasts beyond its own braces.
			step := directiveStep(string(t.Bytes))
			if top.start+step > open[len(open)-2].start {
				top.start, depth = top.start+step, depth+step
			}
		case kind == hclsyntax.TokenComma, endsOperand(last) && startsOperand(kind):
			depth = top.start
		case isOperator(kind), kind == hclsyntax.TokenOBrack && endsOperand(last):
			depth++
		}
		if closer, opens := closers[t.Type]; opens {
			depth++
			open = append(open, level{closer, depth})
		} else if t.Type == top.closer && !swallows(last, t.Type) {
			open, depth = open[:len(open)-1], top.start-1
		}
		if last = t.Type; depth > limit.Depth {
			return true
		}
	}
	return false
}

// mayBeTooDeep spares most files a second pass of the lexer.
func mayBeTooDeep(src []byte) bool {
	signs := 0
	for _, sign := range []byte(`{[[(?!-+*/%<>&|`) { // an index counts twice
		signs += bytes.Count(src, []byte{sign})
	}
	// Strings lie inside each other only by way of a brace, which is counted again for them.
	return signs+2*bytes.Count(src, []byte("${"))+2*bytes.Count(src, []byte("%{"))+bytes.Count(src, []byte("==")) >= limit.Depth
}

func directiveStep(keyword string) int {
	switch keyword {
	case "if", "for":
		return 1
	case "endif", "endfor":
		return -1
	}
	return 0
}

func isOperator(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar,
		hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp,
		hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan,
		hclsyntax.TokenGreaterThanEq:
		return true
	}
	return false
}

func startsOperand(t hclsyntax.TokenType) bool {
	return t == hclsyntax.TokenIdent || t == hclsyntax.TokenNumberLit || t == hclsyntax.TokenOQuote
}

func endsOperand(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc,
		hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
		return true
	}
	return false
}

// swallows reports whether the parser takes a closer for a bad operand, and so stays where it is.
func swallows(last, closer hclsyntax.TokenType) bool {
	splat := last == hclsyntax.TokenStar // as in a[*] and f(a.*)
	return last == hclsyntax.TokenEqual || last == hclsyntax.TokenColon || isOperator(last) && (!splat || closer == hclsyntax.TokenCBrace)
}

// JSONTooDeep reports whether JSON, valid or not, nests past the limit.
func JSONTooDeep(src []byte) bool { return jsonTooDeep(src, func([]byte) bool { return false }) }

func jsonTooDeep(src []byte, deepString func(quoted []byte) bool) bool {
	var open []byte
	for i := 0; i < len(src) && len(open) <= limit.Depth; i++ {
		switch c := src[i]; {
		case c == '"':
			end := stringEnd(src, i+1)
			if deepString(src[i:min(end+1, len(src))]) {
				return true
			}
			i = end
		case c == '[':
			open = append(open, ']')
		case c == '{':
			open = append(open, '}')
		case len(open) > 0 && c == open[len(open)-1]:
			open = open[:len(open)-1]
		}
	}
	return len(open) > limit.Depth
}

// stringEnd ends a string where HCL does, which takes a quote that is part of a grapheme for text.
func stringEnd(src []byte, i int) int {
	for i < len(src) && src[i] != '"' && src[i] >= ' ' {
		size := 1
		if src[i] >= utf8.RuneSelf {
			size, _, _ = textseg.ScanGraphemeClusters(src[i:], true)
		} else if src[i] == '\\' && i+1 < len(src) && slices.Contains([]byte(`"\`), src[i+1]) {
			size = 2
		}
		i += max(size, 1)
	}
	return i
}

// deepTemplate is for the strings of a configuration in JSON, which are templates.
func deepTemplate(quoted []byte) bool {
	var template string
	return len(quoted) > limit.Depth && json.Unmarshal(quoted, &template) == nil && tooDeep([]byte(template), hclsyntax.LexTemplate)
}

// fileTooDeep takes the syntax from the file's name.
func fileTooDeep(src []byte, path string) bool {
	if strings.HasSuffix(path, ".json") {
		return jsonTooDeep(src, deepTemplate)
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
