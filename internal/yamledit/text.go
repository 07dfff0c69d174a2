package yamledit

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
)

const bom = "\ufeff"

// Text returns a file as the parser needs it. That takes the two bytes of a CRLF
// after a comment for two line ends, and does not know that JSON may escape a slash.
func Text(saved []byte) string {
	data := safefile.Decode(saved)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if json.Valid(data) {
		return strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(text)
	}
	return text
}

// SavedLike gives text the line ends and the byte order mark of a file.
func SavedLike(saved []byte, text string) []byte {
	if bytes.Contains(saved, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(saved, []byte(bom)) {
		text = bom + text
	}
	return []byte(text)
}

// ReadyToEncode mends what the encoder would not give back as it was read.
func ReadyToEncode(n *yaml.Node) { mend(n, false) }

func mend(n *yaml.Node, inFlow bool) {
	switch {
	case n.Tag == "!!merge":
		n.Tag = "" // or it is written as "!!merge <<"
	case inFlow && n.Tag == "!!null" && n.Value == "":
		n.Value = "null" // or it becomes an empty string
	case n.Style&yaml.FoldedStyle != 0 && strings.Contains(n.Value, "\n"):
		n.Style = yaml.LiteralStyle // or it can gain empty lines
	}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			liftLineComments(n.Content[i-1], child)
		}
		mend(child, inFlow || n.Style&yaml.FlowStyle != 0)
	}
}

func liftLineComments(key, value *yaml.Node) {
	// A comment after a key would come between the key and an anchor or a bracket.
	inBrackets := value.Kind != yaml.ScalarNode && (len(value.Content) == 0 || value.Style != 0)
	if value.Anchor != "" || inBrackets {
		AddAbove(key, key.LineComment)
		key.LineComment = ""
	}
	// A block has no line of its own to hold a comment.
	if len(value.Content) > 0 && value.Style&yaml.FlowStyle == 0 {
		AddAbove(key, value.LineComment)
		value.LineComment = ""
	}
}
