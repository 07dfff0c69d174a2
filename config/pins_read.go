package config

import (
	"bytes"
	"errors"
	"io/fs"
	"regexp"
	"sync"
	"time"

	"kguard/internal/store/safefile"
)

// pinsText is one version of a pins file. Each answer is worked out once, however many roots ask.
type pinsText struct {
	// stamp is empty if the file was so new that a change might not show in it.
	stamp string
	data  []byte
	parse func() (*pinsFile, error)
	// These say whether it could have such a key. Every kubectl call asks, and
	// a file that has nothing for it must neither slow nor stop it, even if it is broken.
	mayBind, mayHaveTeam func() bool
}

// texts has the last version of each pins file.
var texts = struct {
	sync.Mutex
	byPath map[string]*pinsText
}{byPath: map[string]*pinsText{}}

// readText returns nil if there is no file.
func readText(path string) (*pinsText, error) {
	texts.Lock()
	last := texts.byPath[path]
	texts.Unlock()
	if last != nil && last.stamp != "" && last.stamp == safefile.Stamp(path) {
		return last, nil
	}
	began := time.Now()
	data, err := safefile.ReadFile(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	text := newPinsText(path, data)
	if last != nil && bytes.Equal(last.data, data) {
		text.parse, text.mayBind, text.mayHaveTeam = last.parse, last.mayBind, last.mayHaveTeam
	}
	if stamp, settled := safefile.StampSince(path, began); settled {
		text.stamp = stamp
	}
	texts.Lock()
	defer texts.Unlock()
	texts.byPath[path] = text
	return text, nil
}

func newPinsText(path string, data []byte) *pinsText {
	mentions := func(key *regexp.Regexp) func() bool {
		return sync.OnceValue(func() bool { return key.Match(bytes.ToLower(safefile.Decode(data))) })
	}
	parse := sync.OnceValues(func() (*pinsFile, error) {
		f, _, err := parsePins(path, data)
		return f, err
	})
	return &pinsText{data: data, parse: parse, mayBind: mentions(bindKey), mayHaveTeam: mentions(teamKey)}
}

// readPins returns nil if there is no file.
func readPins(path string) (*pinsFile, error) {
	text, err := readText(path)
	if text == nil {
		return nil, err
	}
	return text.parse()
}
