package store

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// abandoned is how long the record of a root outlives its directory.
const abandoned = 30 * 24 * time.Hour

// Root is what kguard knows of one root, backend location and workspace.
type Root struct {
	// Key is the name of the record.
	Key string `json:"-"`

	Home      string `json:"home"`
	Dir       string `json:"dir"`
	Workspace string `json:"workspace"`
	StateFile string `json:"state_file,omitempty"`
	// Binary is the program of the last run seen in it.
	Binary string `json:"binary,omitempty"`

	// State is what the state held at ReadAt, when it could last be read.
	State  terraform.State `json:"state"`
	ReadAt time.Time       `json:"read_at,omitzero"`

	Remembered []verdict.Memory `json:"remembered,omitempty"`
}

// Root returns the record of the root with this key, which is empty if it is new.
func (s Store) Root(key string) (Root, error) {
	r, err := read[Root](s.path("roots", key+".json"))
	r.Key = key
	return r, err
}

// Roots returns every record of a root that can be read.
func (s Store) Roots() []Root {
	entries, _ := os.ReadDir(s.path("roots"))
	var roots []Root
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			if r, err := s.Root(key); err == nil {
				roots = append(roots, r)
			}
		}
	}
	return roots
}

// UpdateRoot changes the record of a root.
func (s Store) UpdateRoot(root *terraform.Root, change func(*Root)) error {
	return update(s.path("roots", root.Key()+".json"), func(r *Root) {
		if r.Home == "" {
			s.expireRoots()
		}
		r.Home, r.Dir, r.Workspace, r.StateFile = root.Home, root.Dir, root.Workspace, root.StateFile
		change(r)
	})
}

// expireRoots forgets the roots of checkouts that are long gone.
func (s Store) expireRoots() {
	for _, r := range s.Roots() {
		if _, err := os.Stat(r.Home); errors.Is(err, fs.ErrNotExist) && time.Since(r.ReadAt) > abandoned {
			_ = os.Remove(s.path("roots", r.Key+".json")) // the next sweep tries again
		}
	}
}
