package yamledit

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// LostComments returns the comments of one text that another lacks. The parser gives
// some to no node, as after a bracket or in a file that has nothing else.
func LostComments(before, after string) (lost []string) {
	kept := map[string]int{}
	for _, comment := range comments(after) {
		kept[comment]++
	}
	for _, comment := range comments(before) {
		kept[comment]--
		if kept[comment] < 0 {
			lost = append(lost, comment)
		}
	}
	return lost
}

// comments returns those of a text, and no part of a value, which may be a secret.
// To tell them apart it numbers each #, and sees which numbers the parser puts in values.
func comments(text string) (all []string) {
	const mark, lineEnds = "\ue000", "\n\u0085\u2028\u2029"
	parts := strings.Split(text, "#")
	if len(parts) == 1 {
		return nil
	}
	var numbered strings.Builder
	numbered.WriteString(parts[0])
	for i, part := range parts[1:] {
		numbered.WriteString("#" + mark + strconv.Itoa(i) + mark + part)
	}
	inValue := map[string]bool{}
	for decoder := yaml.NewDecoder(strings.NewReader(numbered.String())); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil
		}
		for _, n := range Nodes(&doc) {
			for _, rest := range strings.Split(n.Value, "#"+mark)[1:] {
				number, _, _ := strings.Cut(rest, mark)
				inValue[number] = true
			}
		}
	}
	at, end := len(parts[0]), 0
	for i, part := range parts[1:] {
		if at >= end && !inValue[strconv.Itoa(i)] {
			end = len(text)
			if length := strings.IndexAny(text[at:], lineEnds); length >= 0 {
				end = at + length
			}
			all = append(all, strings.TrimSpace(text[at:end]))
		}
		at += len("#") + len(part)
	}
	return all
}
