package store

import (
	"context"
	"errors"
	"time"

	"kguard/internal/terraform"
)

// pull is the outcome of a run's one state pull.
type pull struct {
	State *terraform.State `json:"state,omitempty"`
	At    time.Time        `json:"at"`
	Error string           `json:"error,omitempty"`
}

// PullOnce returns what the pull called id gave, and calls do only if it has not
// been made. Callers that come meanwhile wait for it, which takes at most limit.
// With nowhere to keep the outcome, each caller pulls for itself.
func (s Store) PullOnce(ctx context.Context, id string, limit time.Duration, do func() (terraform.State, error)) (terraform.State, error) {
	path := s.path("pulls", id+".json")
	ctx, cancel := context.WithTimeout(ctx, limit+2*lockDeadline)
	defer cancel()
	unlock, err := lock(ctx, s.path("pulls", id+".lock"))
	if err != nil && ctx.Err() != nil {
		return terraform.State{}, errors.New("another request's state pull has not ended")
	}
	if err != nil {
		return do()
	}
	defer unlock()

	switch done, _ := read[pull](path); {
	case done.State != nil:
		done.State.PulledAt = done.At
		return *done.State, nil
	case done.Error != "":
		return terraform.State{}, errors.New(done.Error)
	}
	expire(s.path("pulls"), runLifetime)
	began := time.Now().UTC()
	state, err := do()
	state.PulledAt = began
	done := pull{State: &state, At: began}
	if err != nil {
		done = pull{Error: err.Error()}
	}
	_ = write(path, done) // the next caller pulls again
	return state, err
}
