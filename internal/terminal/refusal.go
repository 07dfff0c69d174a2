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
	if r.Override != nil && out != nil && Is(out) {
		r.Remedies = append(slices.Clone(r.Remedies[:min(len(r.Remedies), 1)]), *r.Override)
	}
	r.Remedies = append(slices.Clip(r.Remedies), r.Reason.Help())
	answer := Painter(out)(fmt.Sprintf("kguard: %s (%s):", verb, r.Reason), colour)
	return fmt.Sprintf("%s %s\n%s", answer, escape.Line(r.Summary), r.Details())
}
