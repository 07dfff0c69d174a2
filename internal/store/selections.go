package store

import "kguard/internal/terraform"

// SelectOnce returns the selection that a run's first request found, and calls find only for that one.
// With nowhere to keep it, each request finds its own.
func (s Store) SelectOnce(run string, find func() (terraform.Selection, error)) (terraform.Selection, error) {
	path := s.path("selections", run+".json")
	if kept, _ := read[terraform.Selection](path); kept.ID != "" {
		return kept, nil
	}
	selection, err := find()
	if err != nil {
		return selection, err
	}
	expire(s.path("selections"), runLifetime)
	_ = update(path, func(kept *terraform.Selection) {
		if kept.ID == "" {
			*kept = selection
		}
		selection = *kept
	})
	return selection, nil
}
