package store

import (
	"os"
	"reflect"
	"testing"
	"time"
)

func TestARecallingStoreSeesEveryChange(t *testing.T) {
	plain := Store{dir: t.TempDir()}
	s := plain.Recalling()
	put := func(key, home string) error { return plain.ChangeRoot(key, func(r *RootRecord) { r.Home = home }) }
	for _, step := range []struct {
		name   string
		change func() error
		left   int
	}{
		{"one is added", func() error { return put("a", "/one") }, 1},
		{"another is added", func() error { return put("b", "/two") }, 2},
		{"one is replaced", func() error { return put("a", "/eno") }, 2},
		{"one is damaged in place", func() error { return os.WriteFile(s.path("roots", "b.json"), []byte("{"), 0o600) }, 1},
		{"one is removed", func() error { return os.Remove(s.path("roots", "a.json")) }, 0},
	} {
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		// A record is recalled only once it is older than a tick of the clock.
		for deadline, recalled := time.Now().Add(30*time.Second), false; !recalled; time.Sleep(5 * time.Millisecond) {
			recalled = len(s.recall.known) == step.left
			got, want := s.Roots(), plain.Roots()
			if len(got) != step.left || len(got) > 0 && !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %+v, want %+v", step.name, got, want)
			}
			if recalled = recalled && len(s.recall.known) == step.left; time.Now().After(deadline) {
				t.Fatalf("%s: %d records are recalled, want %d", step.name, len(s.recall.known), step.left)
			}
		}
	}
}
