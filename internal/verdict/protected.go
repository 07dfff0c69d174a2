package verdict

import (
	"time"

	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/refusal"
)

// Protection is how a cluster is protected.
type Protection struct {
	Protected bool `json:"protected,omitempty"`
	// UnlockedUntil is set while an unlock lasts.
	UnlockedUntil time.Time `json:"unlocked_until,omitzero"`
}

// barred reports whether protection keeps a target from a caller whom the table has passed.
func (t *trial) barred(by ruling) bool {
	if p := t.protection(); !p.Protected || !p.UnlockedUntil.IsZero() {
		return false
	}
	intended := t.Root != nil && t.Root.ForRun && !by.unverified && !by.unchosen
	return !intended && !t.Harmless()
}

func (t *trial) protection() Protection {
	if t.Protection == nil || !t.target.Known() {
		return Protection{}
	}
	return t.Protection(t.target)
}

func (t *trial) unlocking() (summary string, remedies []refusal.Remedy) {
	summary = t.target.Label() + " is protected, and this command is not known only to read"
	unlock := refusal.Remedy{Purpose: "if you mean it", Command: "kguard unlock " + escape.Operand(t.pinName())}
	if t.Root == nil || !t.Root.ForRun {
		return summary, []refusal.Remedy{unlock}
	}
	summary = t.goes([]cluster.Cluster{}) + ", which is protected, and nothing shows that this root is meant for it"
	return summary, []refusal.Remedy{
		{Purpose: "to go on", Advice: "switch to the cluster that this root is for"},
		{Purpose: "if " + t.target.Label() + " is meant", Command: t.command("kguard", "pin", t.pinName())},
	}
}
