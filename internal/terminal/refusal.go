package terminal

import (
	"fmt"
	"os"
	"slices"

	"kguard/internal/escape"
	"kguard/internal/refusal"
)

// Refusal returns a refusal as a user reads it on out, which may be nil. issued words it for warn mode.
func Refusal(out *os.File, r refusal.Refusal, issued bool) string {
	verb, colour := "refused", Red
	if issued {
		verb, colour = "would refuse", Yellow
	}
	r.Remedies = append(slices.Clip(Remedies(out, r)), r.Reason.Help())
	answer := Painter(out)(fmt.Sprintf("kguard: %s (%s):", verb, r.Reason), colour)
	return fmt.Sprintf("%s %s\n%s", answer, escape.Line(r.Summary), r.Details())
}

// Remedies returns the two at most that out is shown. Only a terminal gets the one that overrules the guard.
func Remedies(out *os.File, r refusal.Refusal) []refusal.Remedy {
	if r.Override == nil || out == nil || !Is(out) {
		return r.Remedies
	}
	return append(slices.Clone(r.Remedies[:min(len(r.Remedies), 1)]), *r.Override)
}
