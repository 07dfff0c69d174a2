package evidence

import (
	"path/filepath"
	"strings"

	"kguard/internal/terraform"
)

// State returns the root's state, or why it cannot be read now.
func (e *Evidence) State() (terraform.State, error) {
	r, err := e.reading()
	if r.root == nil {
		return terraform.State{}, err
	}
	return r.state, r.root.Unreadable
}

// Plan reads a plan of the root.
func (e *Evidence) Plan(root *terraform.Root, path string) (*terraform.Plan, error) {
	record, _ := e.Store.Root(root.Key())
	return root.ReadPlan(e.ctx, path, func(tofu bool) string {
		if tofu != strings.Contains(filepath.Base(record.Binary), "tofu") {
			record.Binary = "" // neither program reads the other's plans
		}
		return e.binary(root, record, tofu)
	})
}
