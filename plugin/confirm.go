package plugin

import (
	"context"
	"os"

	"kguard/internal/refusal"
	"kguard/internal/terminal"
)

// confirmed asks a person for the name of a protected cluster, if the client allows questions. It may ask several times for one command.
func (c *call) confirmed(ctx context.Context, r *refusal.Refusal) bool {
	if r.Reason != refusal.Protected || !c.request.interactive || c.caller.Run != nil || !terminal.Is(os.Stdin) {
		return false
	}
	return c.store.AskOnce(ctx, c.asker(), c.request.Target, func() bool { return terminal.AskName(r.Request.Label()) })
}
