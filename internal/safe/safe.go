// Package safe owns how text from a user's files is shown. It keeps a name from
// steering a terminal, and a suggested command from doing more than it says.
package safe

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Text returns s with each character that does not print, line breaks
// included, spelled as an escape.
func Text(s string) string {
	var b strings.Builder
	for _, r := range s {
		if strconv.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
	}
	return b.String()
}

// Line returns a message, which may have several lines, as one.
func Line(s string) string {
	return Text(strings.ReplaceAll(strings.TrimSpace(s), "\n", " "))
}

var plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`) })

// Command returns a command line that a shell splits back into words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func quote(word string) string {
	switch {
	case plainWord().MatchString(word):
		return word
	case utf8.ValidString(word) && Text(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Only $'…' can spell a control character without holding one. Quotes are
	// spelled too, so that a shell without $'…' still sees a single word.
	var b strings.Builder
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			b.WriteString(`\` + strconv.FormatInt(0o1000+int64(c), 8)[1:])
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}
