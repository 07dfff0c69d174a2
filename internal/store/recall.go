package store

import (
	"sync"
	"time"

	"kguard/internal/store/safefile"
)

// Recalling returns a Store whose Roots reads only the records that have changed since it last did.
// It is for a process that lasts. What it returns is shared, so a slice in it must be cloned to be changed.
func (s Store) Recalling() Store {
	s.recall = &recall{}
	return s
}

// recall has the records of roots as they were last read, by their keys.
type recall struct {
	mu    sync.Mutex
	known map[string]*stampedRoot
}

type stampedRoot struct {
	stamp  string
	record RootRecord
}

func (c *recall) roots(s Store) []RootRecord {
	c.mu.Lock()
	defer c.mu.Unlock()
	keys, before := s.keys("roots"), c.known
	c.known = make(map[string]*stampedRoot, len(keys))
	roots := make([]RootRecord, 0, len(keys))
	for _, key := range keys {
		path := s.path("roots", key+".json")
		if r := before[key]; r != nil && r.stamp == safefile.Stamp(path) {
			c.known[key], roots = r, append(roots, r.record)
			continue
		}
		began := time.Now()
		record, err := s.Root(key)
		if err != nil {
			continue
		}
		if stamp, ok := safefile.StampSince(path, began); ok {
			c.known[key] = &stampedRoot{stamp, record}
		}
		roots = append(roots, record)
	}
	return roots
}
