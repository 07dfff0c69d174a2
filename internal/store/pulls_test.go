package store

import (
	"testing"
	"time"

	"kguard/internal/terraform"
)

// A client such as k9s lives for hours, and is given its first pull each time that it asks.
func TestAnOldPullDoesNotReplaceALaterState(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	pull := func(id string, serial uint64) terraform.State {
		state, err := Open().PullOnce(t.Context(), id, time.Minute, func() (terraform.State, error) { return terraform.State{Serial: serial}, nil })
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	var record RootRecord
	record.Note(pull("k9s", 1))
	later := pull("apply", 2)
	record.Note(later)
	record.Note(pull("k9s", 3))
	if record.State.Serial != 2 || !record.ReadAt.Equal(later.PulledAt) {
		t.Errorf("the record has serial %d, read at %v", record.State.Serial, record.ReadAt)
	}
	record.ReadAt = time.Now().Add(time.Hour)
	if record.Note(pull("plan", 4)); record.State.Serial != 4 {
		t.Error("a record from the future was kept")
	}
}
