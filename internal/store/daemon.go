package store

import (
	"context"
	"errors"
	"time"

	"kguard/internal/refusal"
)

// Daemon is what the daemon tells status.
type Daemon struct {
	// PID and Process identify it. The record outlives it.
	PID     int    `json:"pid"`
	Process string `json:"process"`

	Last     *Change   `json:"last,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	// Problems are the edits that it has yet to get done.
	Problems []string `json:"problems,omitempty"`
}

// Change is a change that the daemon made.
type Change struct {
	Time    time.Time `json:"time"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"`
}

// Warning is a current context that would be refused for a run in progress.
type Warning struct {
	Root    string         `json:"root"`
	Context string         `json:"context"`
	Reason  refusal.Reason `json:"reason"`
	Summary string         `json:"summary"`
}

// Daemon returns the record of the daemon that runs, or last ran.
func (s Store) Daemon() (Daemon, error) { return read[Daemon](s.path("daemon.json")) }

// UpdateDaemon changes the daemon's record.
func (s Store) UpdateDaemon(change func(*Daemon)) error { return update(s.path("daemon.json"), change) }

// LockDaemon makes this process the user's one daemon.
func (s Store) LockDaemon(ctx context.Context) (unlock func(), err error) {
	// One that is being restarted may take a moment to go.
	ctx, cancel := context.WithTimeout(ctx, lockDeadline/4)
	defer cancel()
	unlock, err = lock(ctx, s.path("daemon.lock"))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("another kguard daemon is already running; see kguard status")
	}
	return unlock, err
}

// CoveredFile and RootsDir are where those records are, for the daemon to watch.
func (s Store) CoveredFile() string { return s.path("covered.json") }
func (s Store) RootsDir() string    { return s.path("roots") }
