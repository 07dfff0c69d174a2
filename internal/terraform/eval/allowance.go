package eval

import (
	"fmt"

	"kguard/internal/safefile"
	"kguard/internal/terraform/limit"
)

// allowance counts the code and variables that have been read for one root.
type allowance struct {
	size  safefile.Size
	words int
}

// read returns a file that is safe to parse.
func (a *allowance) read(path string) ([]byte, error) {
	src, err := safefile.ReadFile(path, limit.File)
	if err != nil {
		return nil, err
	}
	words := countWords(src)
	a.size, a.words = a.size+safefile.Size(len(src)), a.words+words
	switch {
	case words > limit.FileWords:
		err = safefile.Past("%d words and signs in a file", limit.FileWords)
	case a.size > limit.Code:
		err = safefile.Past("%s for a root and its modules", limit.Code)
	case a.words > limit.CodeWords:
		err = safefile.Past("%d words and signs in a root and its modules", limit.CodeWords)
	case fileTooDeep(src, path):
		err = safefile.Past("%d levels of nesting", limit.Depth)
	default:
		return src, nil
	}
	return nil, fmt.Errorf("%s %w", path, err)
}

// countWords is about the most tokens that src can hold.
func countWords(src []byte) (n int) {
	inWord := false
	for _, c := range src {
		letter := c == '_' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
		if c != ' ' && (!letter || !inWord) {
			n++
		}
		inWord = letter
	}
	return n
}
