package escape

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// redacted stands for a sensitive text. It means nothing to a shell.
const redacted = "REDACTED"

// sensitive is one list for the process, since the rules need the real texts and any message may repeat them.
var sensitive struct {
	sync.Mutex
	texts   []string
	pattern *regexp.Regexp
}

// Hide leaves these texts out of all that this package prepares for showing from now on.
func Hide(texts ...string) {
	sensitive.Lock()
	defer sensitive.Unlock()
	for _, text := range texts {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD"))
		if text == "" || slices.Contains(sensitive.texts, quoted) {
			continue
		}
		sensitive.texts = append(sensitive.texts, quoted)
		slices.SortFunc(sensitive.texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		sensitive.pattern = regexp.MustCompile("(?i)" + strings.Join(sensitive.texts, "|"))
	}
}

func sensitivePattern() *regexp.Regexp {
	sensitive.Lock()
	defer sensitive.Unlock()
	return sensitive.pattern
}

// Redact returns s without the hidden texts, in any letter case. A short one
// inside a longer word is taken for chance, and replacing it would give it away.
func Redact(s string) string {
	const short = 6
	pattern := sensitivePattern()
	if pattern == nil {
		return s
	}
	var b strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringIndex(s, -1) {
		before, _ := utf8.DecodeLastRuneInString(s[:at[0]])
		after, _ := utf8.DecodeRuneInString(s[at[1]:])
		if at[1]-at[0] < short && (inWord(before) || inWord(after)) {
			continue
		}
		b.WriteString(s[done:at[0]] + redacted)
		done = at[1]
	}
	return b.String() + s[done:]
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`) })

// RedactJSON is Redact for each string value of encoded JSON. Keys stay.
func RedactJSON(encoded string) string {
	if sensitivePattern() == nil {
		return encoded
	}
	return jsonString().ReplaceAllStringFunc(encoded, func(literal string) string {
		var text string
		isKey := json.Unmarshal([]byte(literal), &text) != nil
		if isKey || Redact(text) == text {
			return literal
		}
		shown, _ := json.Marshal(Redact(text)) // any text encodes
		return string(shown)
	})
}
