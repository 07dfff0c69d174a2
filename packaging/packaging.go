// Package packaging owns the files that tell systemd and launchd how to run the
// daemon. It fills their templates so that every path and value stays text.
package packaging

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Daemon is how the daemon is to be run.
type Daemon struct {
	// Program is the absolute path of kguard.
	Program     string
	Environment []Variable
}

// A Variable is one entry of the daemon's environment.
type Variable struct{ Name, Value string }

// checkText names the first part of d that format cannot hold. Values stay out
// of the message, as they stay out of every other.
func (d Daemon) checkText(format string, forbidden func(rune) bool) error {
	for _, v := range append([]Variable{{"the path of kguard", d.Program}}, d.Environment...) {
		if !utf8.ValidString(v.Value) {
			return fmt.Errorf("%s is not UTF-8, which %s must be", v.Name, format)
		}
		if i := strings.IndexFunc(v.Value, forbidden); i >= 0 {
			r, _ := utf8.DecodeRuneInString(v.Value[i:])
			return fmt.Errorf("%s has the character %U, which %s cannot hold", v.Name, r, format)
		}
	}
	return nil
}

// fill replaces each placeholder of pairs with the text that follows it. text/template
// is avoided: with it the linker keeps every method, and each token call starts slower.
func fill(template string, pairs ...string) []byte {
	return []byte(strings.NewReplacer(pairs...).Replace(template))
}
