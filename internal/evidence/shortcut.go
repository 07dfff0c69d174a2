package evidence

import (
	"time"

	"kguard/internal/cluster"
	"kguard/internal/store/cache"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// A pull takes as long as a small plan. So where the same state, code and variables have passed for a target,
// a few callers are judged on the state as it was last read. That can only repeat a pass: all else takes a pull.

// How long a pass spares each of those a pull.
const (
	forPlans   = 12 * time.Hour
	forReaders = time.Minute
)

// shortcut is what the evidence knows of that.
type shortcut struct {
	// subject is what is being judged. With none, no pass is kept or used.
	subject string
	// tried is set once a verdict has been sought on the state as it was last read.
	tried bool
}

// Hurry lets a gate's verdict on all routes take the shortcut. It must come before any question about the root.
// A user who has named or switched to another cluster may know that the stack has moved, so that takes a pull.
func (e *Evidence) Hurry(named string) {
	e.shortcut.subject = "routes " + named
	for _, c := range e.Kubeconfigs.Contexts() {
		if c.Current {
			e.shortcut.subject += " " + c.Cluster.Locator()
		}
	}
}

// patience returns how old a pass may be for this caller.
func (e *Evidence) patience(r *reading) time.Duration {
	run, isGate := e.caller.Run, e.caller.Client.PID == 0
	switch {
	case e.shortcut.tried || e.caller.Err != nil || e.caller.Hidden || e.caller.ForBackend: // each may be part of an apply
	case run == nil && e.caller.OnlyReads():
		return forReaders // KGUARD_TF_DIR binds it, and it has no run to share a pull with
	case run != nil && run.OnlyPlans() && (e.caller.Provider != nil || isGate && r.config.Scripts == nil):
		return forPlans // but a script can write even then
	}
	return 0
}

// pastVerdicts has the targets of each verdict on a pulled state that refused nothing.
func pastVerdicts() cache.Dir { return cache.Open("verdicts", forPlans) }

func (e *Evidence) passKey(r *reading, state terraform.State) string {
	pin, _ := e.Pin() // the verdict reports its error
	return cache.Key([][]string{{r.root.ID, r.config.Version, e.shortcut.subject, cache.Key(state)}, pin.Clusters, e.Settings.Clusters})
}

// pull returns a state that is in no plain file, unless the shortcut stands in for that.
func (e *Evidence) pull(r *reading, binary func() string) (terraform.State, error) {
	var passed []byte
	if key := e.passKey(r, r.record.State); e.shortcut.subject != "" && r.config.Version != "" && !r.record.ReadAt.IsZero() {
		patience := e.patience(r)
		if passed = pastVerdicts().Read(key); len(passed) > 0 && pastVerdicts().Younger(key, patience) && time.Since(r.record.ReadAt) < patience {
			e.shortcut.tried, r.recalled = true, string(passed)
			return r.record.State, nil
		}
	}
	if e.BesidePull != nil {
		e.BesidePull(len(passed) > 0 && !e.shortcut.tried)
	}
	r.pulled = true
	return e.States.own(e.ctx, r.root, binary())
}

// keepPass notes verdicts on a fresh state that refuse nothing.
func (e *Evidence) keepPass(r *reading, verdicts []verdict.Verdict) {
	if r.pulled && r.stateErr == nil && r.configErr == nil && e.shortcut.subject != "" {
		pastVerdicts().Write(e.passKey(r, r.state), []byte(targetsOf(verdicts)))
	}
}

func targetsOf(verdicts []verdict.Verdict) string {
	targets := []cluster.Cluster{}
	for _, v := range verdicts {
		targets = append(targets, v.Route.Target)
	}
	return cache.Key(targets)
}
