package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/prune"
)

// swept returns a schedule whose first round is over, and a way to change its file.
func swept(t *testing.T) (s *schedule, first round, change func()) {
	path := filepath.Join(t.TempDir(), "config")
	s = &schedule{paths: []string{path}, interval: time.Hour}
	first, ok := s.begin()
	if !ok || !first.all {
		t.Fatal("the first round does not take in every cluster")
	}
	return s, first, func() {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnUnreadableListWaitsForAChange(t *testing.T) {
	s, _, change := swept(t)
	s.unreadable = errors.New("does not parse")
	if _, ok := s.begin(); ok || len(s.problems()) != 1 {
		t.Errorf("due again = %v, problems %v", ok, s.problems())
	}
	change()
	if r, ok := s.begin(); !ok || !r.all {
		t.Error("the sweep is not made up for")
	}
}

func TestABlockedEditBacksOffAndEndsWithItsEntry(t *testing.T) {
	s, first, change := swept(t)
	var f prune.Finding
	f.Cluster = cluster.Cluster{Server: "https://gone.example"}
	s.end(first)
	s.again(round{doubts: []doubt{{cluster: f.Cluster, wait: backoff(time.Minute)}}}, f, errors.New("is locked"))
	if _, ok := s.begin(); ok || s.doubts[0].wait != backoff(2*time.Minute) || len(s.problems()) != 1 {
		t.Errorf("due again = %v, doubts %+v", ok, s.doubts)
	}
	change()
	r, ok := s.begin()
	if !ok || r.all || !r.covers(f.Cluster) {
		t.Fatalf("after a change: %+v, %v", r, ok)
	}
	if s.end(r); len(s.problems()) != 0 {
		t.Errorf("problems of an entry that is no more: %v", s.problems())
	}
}
