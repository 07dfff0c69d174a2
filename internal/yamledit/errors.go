package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
)

// Error is a fault in a file. Its text can quote the name of an anchor, and no value.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// syntaxError finds the line for the errors that the parser gives without one.
func syntaxError(text []byte, err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(cause, "exceeded max depth") {
		return &Error{1, errTooDeep}
	}
	if m := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(cause); m != nil {
		line, _ := strconv.Atoi(m[1])
		if regexp.MustCompile(`^did not find expected (',' or|'-' ind|key|node content|<document start>)`).MatchString(m[2]) {
			line++ // the parser counts from 0 in these errors alone
		}
		return &Error{line, errors.New(m[2])}
	}
	at := 0
	if m := regexp.MustCompile(`^unknown anchor '(.*)'`).FindStringSubmatch(cause); m != nil {
		at = bytes.Index(text, []byte("*"+m[1]))
	} else if strings.Contains(cause, "UTF-8") || strings.Contains(cause, "control characters") {
		at = bytes.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) })
	}
	return &Error{1 + bytes.Count(text[:max(at, 0)], []byte("\n")), errors.New(cause)}
}

// The limits on a tree, as its readers see it: with every alias written out.
const (
	maxValues = 500_000
	maxText   = safefile.Size(16 << 20)
	maxDepth  = 100
)

var (
	errTooMany = safefile.Past("%d values", maxValues)
	errExpands = safefile.Past("%s once its aliases are written out", maxText)
	errTooDeep = safefile.Past("%d levels of nesting", maxDepth)
)

// mayHoldTooMany counts values by what parts them, since a tree can take a hundred times the size of its text.
func mayHoldTooMany(text []byte) bool {
	marks := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", ": "} {
		marks += bytes.Count(text, []byte(mark))
	}
	return marks > maxValues
}

// extent is how much of a tree has been seen.
type extent struct {
	values int
	text   safefile.Size
}

func (e *extent) add(n *yaml.Node, depth int) error {
	n = Resolve(n)
	e.values++
	e.text += safefile.Size(len(n.Value))
	switch {
	case depth > maxDepth:
		return &Error{n.Line, errTooDeep}
	case e.values > maxValues:
		return &Error{n.Line, errTooMany}
	case e.text > maxText:
		return &Error{n.Line, errExpands}
	}
	for _, c := range n.Content {
		if err := e.add(c, depth+1); err != nil {
			return err
		}
	}
	return nil
}
