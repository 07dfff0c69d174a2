// Package escape owns how text from a user's files is shown. It keeps a name from
// steering a terminal, and a suggested command from doing more than it says.
package escape

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text returns s without what is hidden, and with each character that does
// not print, line breaks included, spelled as an escape.
func Text(s string) string { return printable(Redact(s)) }

func printable(s string) string {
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

// Operand returns a name as the last words of a command, where it cannot be taken for a flag.
func Operand(name string) string {
	if strings.HasPrefix(name, "-") {
		return Command("--", name)
	}
	return Command(name)
}

// In fish a backslash also escapes between single quotes, so it goes outside them too.
var quoting = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`) })

func quote(word string) string {
	switch {
	case plainWord().MatchString(word):
		return word
	case utf8.ValidString(word) && printable(word) == word:
		return "'" + quoting().Replace(word) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(word) {
		if c < utf8.RuneSelf && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || c == '/' || c == '.') {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\%03o`, c)
		}
	}
	if strings.HasSuffix(word, "\n") {
		return "$'" + b.String() + "'" // which dash lacks, but a substitution would drop the line break
	}
	return `"$(printf '` + b.String() + `')"`
}

// Prompt returns a name as one word that no shell expands in a prompt, with an
// underscore for each character that it might.
func Prompt(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || strings.ContainsRune("@+=:,./-", r) {
			return r
		}
		return '_'
	}, Redact(name))
}

// JSON returns encoded JSON without what is hidden, in which the characters that
// do not print are escapes. An encoder leaves DEL, C1 and bidi controls as they are.
func JSON(encoded string) string {
	var b strings.Builder
	for _, r := range RedactJSON(encoded) {
		if r == '\n' || strconv.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
