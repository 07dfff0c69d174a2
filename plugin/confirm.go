package plugin

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/refusal"
	"kguard/internal/store"
	"kguard/internal/terminal"
)

// confirmed asks a person for the name of a protected cluster, if the client allows questions.
func (c *call) confirmed(r *refusal.Refusal) bool {
	if r.Reason != refusal.Protected || !c.request.interactive || c.caller.Run != nil || !terminal.Is(os.Stdin) {
		return false
	}
	// A client may ask several times for one command, and has had its answer.
	passes, _ := c.store.Passes(c.asker())
	refusals, _ := c.store.Refusals()
	if passed := cluster.Has(passes, c.request.Target); passed || slices.ContainsFunc(refusals, func(old store.Refusal) bool { return old.ClientID == c.caller.Client.ID() }) {
		return passed
	}
	name := escape.Line(r.Request.Label())
	fmt.Fprintf(os.Stderr, "kguard: %s is protected. Type its name to go on: ", name)
	if readLine() != name {
		return false
	}
	_ = c.store.AddPass(c.asker(), c.request.Target) // it would only be asked again
	return true
}

// readLine takes no more than the line, since a terminal gives one at a time and the rest is the client's.
func readLine() string {
	line := make([]byte, 4096)
	n, _ := os.Stdin.Read(line) // no answer is a wrong one
	return strings.TrimSpace(string(line[:n]))
}
