package cache

import (
	"time"

	"github.com/go-json-experiment/json"

	"kguard/internal/store/safefile"
)

// derived is a value, and the stamp of each file that it was worked out from.
type derived[T any] struct {
	Stamps map[string]string `json:"stamps"`
	Value  T                 `json:"value"`
}

// Derive returns what compute gave for the same inputs, unless one of the files
// that it named has changed since. Errors are not kept.
func Derive[K, T any](kind string, inputs K, compute func() (value T, files []string, err error)) (T, error) {
	dir := Open(kind, 48*time.Hour)
	// Another kguard may read the same files otherwise.
	key := Key(struct {
		Program string
		Inputs  K
	}{safefile.ProgramStamp(), inputs})

	var entry derived[T]
	if json.Unmarshal(dir.Read(key), &entry) == nil && unchanged(entry.Stamps) {
		return entry.Value, nil
	}
	dir.removeUnfinished() // there may be no write to do it
	began := time.Now()
	value, files, err := compute()
	if err != nil {
		return value, err
	}
	entry = derived[T]{Stamps: map[string]string{}, Value: value}
	for _, file := range files {
		var ok bool
		entry.Stamps[file], ok = safefile.StampSince(file, began)
		if !ok {
			return value, nil
		}
	}
	if data, err := json.Marshal(entry); err == nil {
		dir.Write(key, data)
	}
	return value, nil
}

func unchanged(stamps map[string]string) bool {
	for file, was := range stamps {
		if safefile.Stamp(file) != was {
			return false
		}
	}
	return true
}
