package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform"
)

const (
	// abandoned is how long the record of a root outlives its directory.
	abandoned = 30 * 24 * time.Hour
	// keptFormer is how many clusters that a root no longer manages it keeps in mind.
	keptFormer = 20
)

// RootRecord is what kguard knows of one root, backend location and workspace.
type RootRecord struct {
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

	// Remembered is what has passed for the state of this Lineage.
	Remembered []cluster.Memory `json:"remembered,omitempty"`
	Lineage    string           `json:"lineage,omitempty"`
	// StateCluster is where a kubernetes backend was last found to have the state.
	StateCluster cluster.Cluster `json:"state_cluster,omitzero"`
	// Seen are the clusters that it has managed, the latest last.
	Seen []Seen `json:"seen,omitempty"`
}

// Seen is a cluster, and the last version of a state that was seen to manage it.
type Seen struct {
	Cluster cluster.Cluster `json:"cluster"`
	Lineage string          `json:"lineage"`
	Serial  uint64          `json:"serial"`
}

// MemoryOf returns what is remembered, unless that was for another state in the same place.
func (r RootRecord) MemoryOf(state terraform.State) []cluster.Memory {
	if was := cmp.Or(r.Lineage, r.State.Lineage); was != "" && state.Serial > 0 && state.Lineage != was {
		return nil
	}
	return r.Remembered
}

// Note takes in a state that has been read, unless the record has a later one.
func (r *RootRecord) Note(state terraform.State) {
	now := time.Now().UTC()
	readAt := cmp.Or(state.PulledAt, now)
	if r.ReadAt.After(readAt) && r.ReadAt.Before(now) { // one from the future was dated by a wrong clock
		return
	}
	r.Remembered = r.MemoryOf(state)
	// A backend may make up a lineage each time for a state that has never been written.
	if state.Serial > 0 {
		r.Lineage = state.Lineage
	}
	r.State, r.ReadAt = state, readAt
	managed := cluster.NewIndex(state.Managed)
	r.Seen = slices.DeleteFunc(slices.Clone(r.Seen), func(s Seen) bool {
		now, ok := managed.Find(s.Cluster)
		return ok && now.Server != ""
	})
	r.Seen = r.Seen[max(len(r.Seen)-keptFormer, 0):]
	for _, c := range state.Managed {
		if c.Server != "" {
			r.Seen = append(r.Seen, Seen{Cluster: c, Lineage: state.Lineage, Serial: state.Serial})
		}
	}
}

// Root returns the record of the root with this key, which is empty if it is new.
func (s Store) Root(key string) (RootRecord, error) {
	r, err := read[RootRecord](s.path("roots", key+".json"))
	r.Key = key
	return r, err
}

// RecordOf returns a root's record. A root that has none takes over those that were kept under its path in another case.
func (s Store) RecordOf(root *terraform.Root) (RootRecord, error) {
	record, err := s.Root(root.ID)
	if err != nil || record.Home != "" || !safefile.IgnoresCase(filepath.Split(root.Home)) {
		return record, err
	}
	for _, old := range s.Roots() {
		if was, ok := root.Respelled(old.Home, old.StateFile); ok && old.Key == was.ID {
			s.moveRoot(old.Key, root.ID)
			old.Key = root.ID
			return old, nil
		} else if ok && old.Key == was.FormerID {
			s.moveRoot(old.Key, root.FormerID) // for Inherit to judge
		}
	}
	return s.Root(root.ID) // another request of the run may have moved it meanwhile
}

// moveRoot renames a record, unless there is one of that name.
func (s Store) moveRoot(from, to string) {
	if there, _ := s.Root(to); there.Home == "" {
		_ = os.Rename(s.path("roots", from+".json"), s.path("roots", to+".json")) // the next run tries again
	}
}

// Roots returns every record of a root that can be read.
func (s Store) Roots() []RootRecord {
	var roots []RootRecord
	for _, key := range s.keys("roots") {
		if r, err := s.Root(key); err == nil {
			roots = append(roots, r)
		}
	}
	return roots
}

// UpdateRoot changes the record of a root.
func (s Store) UpdateRoot(root *terraform.Root, change func(*RootRecord)) error {
	return update(s.path("roots", root.ID+".json"), func(r *RootRecord) {
		if r.Home == "" {
			s.expireRoots()
		}
		r.Home, r.Dir, r.Workspace, r.StateFile = root.Home, root.Dir, root.Workspace, root.StateFile
		change(r)
	})
}

// Inherit gives a root the record that it had under its former key. Several states
// could share that key, so the record goes to one, and not to one of another lineage.
func (s Store) Inherit(root *terraform.Root, state terraform.State) (RootRecord, bool) {
	if root.FormerID == root.ID {
		return RootRecord{}, false
	}
	record, err := s.Root(root.FormerID)
	lineage := record.Lineage
	if record.State.Serial > 0 {
		lineage = record.State.Lineage
	}
	if err != nil || record.Home == "" || lineage != "" && lineage != state.Lineage {
		// Another request of the run may have moved it meanwhile.
		record, _ = s.Root(root.ID)
		return record, record.Home != ""
	}
	record.Key = root.ID
	_ = os.Rename(s.path("roots", root.FormerID+".json"), s.path("roots", record.Key+".json")) // the next run tries again
	return record, true
}

// ChangeRoot changes a record that Roots gave.
func (s Store) ChangeRoot(key string, change func(*RootRecord)) error {
	return update(s.path("roots", key+".json"), change)
}

// expireRoots forgets the roots of checkouts that are long gone.
func (s Store) expireRoots() {
	for _, r := range s.Roots() {
		if _, err := os.Stat(r.Home); errors.Is(err, fs.ErrNotExist) && time.Since(r.ReadAt) > abandoned {
			_ = os.Remove(s.path("roots", r.Key+".json")) // the next sweep tries again
		}
	}
}
