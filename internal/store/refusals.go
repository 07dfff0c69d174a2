package store

import (
	"slices"
	"time"

	"kguard/internal/refusal"
)

const (
	keptRefusals = 50
	// repeatWindow is how long a client's retries count as one refusal.
	repeatWindow = time.Minute
)

// Refusal is a refusal as it was recorded.
type Refusal struct {
	refusal.Refusal
	Time time.Time `json:"time"`
	// Issued is set in warn mode, where the token was given all the same.
	Issued bool `json:"issued"`
	// Client is the name of the program that asked, and ClientID its process.
	Client   string `json:"client"`
	ClientID string `json:"client_id"`
}

// Refusals returns the latest refusals, newest first.
func (s Store) Refusals() ([]Refusal, error) { return read[[]Refusal](s.path("refusals.json")) }

// AddRefusal records r, unless its client has just had the same refusal, and
// reports whether it is such a repeat. kubectl asks five times before it gives up.
func (s Store) AddRefusal(r Refusal) (repeat bool, err error) {
	r.Refusal = r.Redacted()
	err = update(s.path("refusals.json"), func(all *[]Refusal) {
		repeat = slices.ContainsFunc(*all, func(old Refusal) bool {
			return old.ClientID == r.ClientID && old.Summary == r.Summary && r.Time.Sub(old.Time) < repeatWindow
		})
		if !repeat {
			*all = append([]Refusal{r}, (*all)[:min(len(*all), keptRefusals-1)]...)
		}
	})
	return repeat, err
}
