package verdict

import (
	"kguard/internal/cluster"
	"kguard/internal/refusal"
)

// barred keeps a protected cluster from a caller that the table has passed, unless its root is meant for that cluster.
func (t *trial) barred(by ruling) ruling {
	if !by.passes() || by.line == Later || t.Run.Harmless {
		return by
	}
	p := t.protection(t.target)
	intended := t.Root != nil && !t.Run.Person && !by.unverified && !by.unchosen
	if !p.Protected || !p.UnlockedUntil.IsZero() || intended {
		return by
	}
	return refuse(by.line, refusal.Protected, t.target.Label()+" is protected")
}

func (t *trial) protection(c cluster.Cluster) Protection {
	if !t.Protects || !c.Known() {
		return Protection{}
	}
	p, _ := consult(t, t.Protections, Need{Fact: Protected, Cluster: c})
	return p
}
