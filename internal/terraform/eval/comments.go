package eval

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kguard/internal/store/safefile"
)

// Comments returns the text, without #, // or /* */, of the comments right above
// the block that has a header and of those in it. In JSON that is its "//" key.
// A file that lacks the lower-case word sought, in any case, is not worth lexing, and gives none.
func (c *Config) Comments(header hcl.Range, sought string) []string {
	if strings.HasSuffix(header.Filename, ".json") {
		return jsonComments(header)
	}
	tokens, ok := c.lexed[header.Filename]
	if !ok {
		src, _ := safefile.ReadFile(header.Filename, maxCode) // a file that is gone has no comments
		if bytes.Contains(bytes.ToLower(src), []byte(sought)) {
			tokens, _ = hclsyntax.LexConfig(src, header.Filename, hcl.InitialPos)
		}
		c.lexed[header.Filename] = tokens
	}
	start, found := slices.BinarySearchFunc(tokens, header.Start.Byte, func(t hclsyntax.Token, at int) int { return t.Range.Start.Byte - at })
	if !found {
		return nil
	}
	var comments []string
	depth := 0
	for i := commentsStart(tokens, start); i < len(tokens); i++ {
		switch t := tokens[i]; t.Type {
		case hclsyntax.TokenOBrace:
			depth++
		case hclsyntax.TokenCBrace:
			depth--
		case hclsyntax.TokenComment:
			comments = append(comments, commentText(string(t.Bytes)))
		}
		if i > start && depth == 0 && endsLine(tokens[i]) {
			break
		}
	}
	return comments
}

// commentsStart goes back over the lines before a token that hold only comments.
func commentsStart(tokens hclsyntax.Tokens, start int) int {
	for i := start - 1; i >= 0; i-- {
		startsLine := i == 0 || endsLine(tokens[i-1])
		switch kind := tokens[i].Type; {
		case kind == hclsyntax.TokenComment && startsLine:
			start = i
		case kind != hclsyntax.TokenComment && (kind != hclsyntax.TokenNewline || startsLine):
			return start
		}
	}
	return start
}

// endsLine is also true of a line's comment, which takes in the newline.
func endsLine(t hclsyntax.Token) bool {
	return t.Type == hclsyntax.TokenNewline || t.Type == hclsyntax.TokenComment && bytes.HasSuffix(t.Bytes, []byte("\n"))
}

func commentText(comment string) string {
	if inner, ok := strings.CutPrefix(comment, "/*"); ok {
		return strings.TrimSpace(strings.TrimSuffix(inner, "*/"))
	}
	return strings.TrimSpace(strings.TrimLeft(comment, "#/"))
}

// jsonComments relies on a header in JSON being the brace that opens the block.
func jsonComments(header hcl.Range) []string {
	src, _ := safefile.ReadFile(header.Filename, maxCode)
	var body struct {
		Comment json.RawMessage `json:"//"`
	}
	if json.NewDecoder(bytes.NewReader(src[min(header.Start.Byte, len(src)):])).Decode(&body) != nil {
		return nil
	}
	var one string
	if json.Unmarshal(body.Comment, &one) == nil {
		return []string{one}
	}
	var several []string
	_ = json.Unmarshal(body.Comment, &several) // any other value is no text
	return several
}
