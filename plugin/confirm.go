package plugin

import (
	"os"
	"slices"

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
	if terminal.Ask("kguard: "+name+" is protected. Type its name to go on: ") != name {
		return false
	}
	_ = c.store.AddPass(c.asker(), c.request.Target) // it would only be asked again
	return true
}
