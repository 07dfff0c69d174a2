package store

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
)

func refusalOf(client string) Refusal {
	return Refusal{Refusal: refusal.Refusal{Reason: refusal.WrongCluster, Summary: "s"}, Time: time.Now(), ClientID: client}
}

func TestVersion1Opens(t *testing.T) {
	s := Store{dir: "testdata/v1"}
	refusals, err := s.Refusals()
	if err != nil || len(refusals) != 1 {
		t.Fatal(refusals, err)
	}
	if r := refusals[0]; r.Reason != refusal.WrongCluster || r.Intended[0].Name != "dev" || r.Request.Name != "prod" || len(r.Remedies) != 1 || r.Client != "kubectl" {
		t.Errorf("refusal: %+v", r)
	}
	if covered, err := s.Covered(); err != nil || len(covered) != 1 {
		t.Error(covered, err)
	}
	if native, err := read[[]string](s.extraFile(Native)); err != nil || len(native) != 1 {
		t.Error(native, err)
	}
	if r, err := s.Root("k"); err != nil || r.Home != "/home/user/addons" || r.State.Objects[0].UID != "u" || r.Remembered[0].Basis != cluster.Proved {
		t.Error(r, err)
	}
	if r, err := s.Root("seen"); err != nil || r.Seen[0].Cluster.Name != "dev" || r.Seen[0].Serial != 7 {
		t.Error(r, err)
	}
	if r, err := read[Removal](s.path("trash", "20260101T120000.000000000-100.json")); err != nil || r.Entries[0].Name != "dev" || r.Entries[0].YAML == "" || !r.Restored {
		t.Error(r, err)
	}
	if spared, err := s.Spared(); err != nil || spared[0].Name != "dev" {
		t.Error(spared, err)
	}
	if d, err := s.Daemon(); err != nil || d.PID != 100 || d.Last.Action != "pruned" || d.Warnings[0].Context != "prod" || len(d.Problems) != 1 {
		t.Error(d, err)
	}
	if p, err := read[pull](s.path("pulls", "100-200-k.json")); err != nil || p.State.Managed[0].Name != "dev" {
		t.Error(p, err)
	}
	if unlocks := s.Unlocks(); len(unlocks) != 1 || unlocks[0].Cluster.Host() != "prod.example" {
		t.Error(unlocks)
	}
	if kept := s.Protected(); len(kept) != 1 || kept[0].Name != "prod" || kept[0].Cluster.Host() != "prod.example" {
		t.Error(kept)
	}
	if passes, err := s.Passes("100-200"); err != nil || !cluster.Has(passes, cluster.Cluster{Server: "https://dev.example"}) {
		t.Error(passes, err)
	}
}

func TestRefusalsAreBoundedAndPrivate(t *testing.T) {
	s := Store{dir: t.TempDir() + "/kguard"}
	var writers sync.WaitGroup
	for w := range 3 {
		writers.Go(func() {
			for i := range 20 {
				if _, err := s.AddRefusal(refusalOf(fmt.Sprint(w, i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	all, err := s.Refusals()
	if err != nil || len(all) != keptRefusals {
		t.Fatal(len(all), err)
	}
	if repeat, _ := s.AddRefusal(refusalOf(all[0].ClientID)); !repeat {
		t.Error("a retry was not taken for one")
	}
	for path, want := range map[string]os.FileMode{s.dir: 0o700, s.path("refusals.json"): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Error(path, info.Mode(), err)
		}
	}
}

func TestDamagedIsReplacedAndNewerIsKept(t *testing.T) {
	s := Store{dir: t.TempDir()}
	for content, replaced := range map[string]bool{`{"version": 1, "rec`: true, `{"version": 2, "record": {}}`: false} {
		if err := os.WriteFile(s.path("refusals.json"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Refusals(); err == nil || !strings.Contains(err.Error(), "refusals.json") {
			t.Errorf("%s: %v", content, err)
		}
		_, err := s.AddRefusal(refusalOf("a"))
		now, _ := os.ReadFile(s.path("refusals.json"))
		if (err == nil) != replaced || (string(now) != content) != replaced {
			t.Errorf("%s: now %s, %v", content, now, err)
		}
	}
}
