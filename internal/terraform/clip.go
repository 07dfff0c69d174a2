package terraform

import (
	"bufio"
	"bytes"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"kguard/internal/store/safefile"
)

// maxText is for a name or an attribute that is read. Other strings may be of any length.
const maxText safefile.Size = 1 << 20

// clipper feeds a decoder, and ends a string early once that is too long to be
// of use. The decoder holds a whole token even to skip it, and one attribute can
// be most of a state.
type clipper struct {
	in  *bufio.Reader
	dec *jsontext.Decoder
	// strings and dropped count the strings that were ended early, and the bytes taken from them.
	strings int
	dropped int64
}

func newClipper(r io.Reader) *clipper {
	c := &clipper{in: bufio.NewReaderSize(r, 64<<10)}
	c.dec = jsontext.NewDecoder(c, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return c
}

// Read is called only when all that the decoder has left is the start of a token.
func (c *clipper) Read(p []byte) (int, error) {
	pending := c.dec.UnreadBuffer()
	if room := int(maxText) + 1 - len(pending); room > 0 {
		return c.in.Read(p[:min(len(p), room)])
	}
	text, isString := bytes.CutPrefix(bytes.TrimLeft(pending, " \t\r\n,:"), []byte(`"`))
	if !isString {
		return 0, errLongText
	}
	if endsInEscape(text) {
		return c.in.Read(p[:1])
	}
	c.strings++
	if err := c.dropString(); err != nil {
		return 0, err
	}
	return c.in.Read(p[:1])
}

var errLongText = safefile.Past("%s for a name, a number or an attribute that it reads", maxText)

func endsInEscape(text []byte) bool {
	i := 0
	for i < len(text) {
		switch {
		case text[i] != '\\':
			i++
		case i+1 < len(text) && text[i+1] == 'u':
			i += len(`\u0000`)
		default:
			i += len(`\n`)
		}
	}
	return i > len(text)
}

// dropString reads up to the closing quote, and leaves that.
func (c *clipper) dropString() error {
	for escaped := false; ; {
		if _, err := c.in.Peek(1); err != nil {
			return err
		}
		chunk, _ := c.in.Peek(c.in.Buffered())
		text, _, atQuote := bytes.Cut(chunk, []byte(`"`))
		// Only the backslashes at its end bear on what follows.
		rest := bytes.TrimRight(text, `\`)
		escaped = (escaped && len(rest) == 0) != ((len(text)-len(rest))%2 == 1)
		n, ends := len(text), atQuote && !escaped
		if atQuote && escaped {
			n, escaped = n+1, false
		}
		_, _ = c.in.Discard(n) // they are in the buffer
		if c.dropped += int64(n); ends {
			return nil
		}
	}
}
