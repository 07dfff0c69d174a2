// Package store owns kguard's records. Each is a private file with a format
// version, replaced atomically, and none grows without end.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"kguard/internal/store/safefile"
)

const (
	formatVersion = 1
	lockDeadline  = 2 * time.Second
	// tempLifetime is longer than any write.
	tempLifetime = 10 * time.Minute
)

// Store is one user's records.
type Store struct {
	dir string
}

// Open returns the user's store. Nothing is created until something is written.
func Open() Store {
	return Store{dir: safefile.StateDir()}
}

// Writable says why records cannot be written, if that shows without writing one.
func (s Store) Writable() error {
	for dir := s.RootsDir(); ; dir = filepath.Dir(dir) {
		if err := unix.Access(dir+"/.", unix.W_OK); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			if err != nil {
				return fmt.Errorf("%s: %w", dir, err)
			}
			return nil
		}
	}
}

func (s Store) path(elem ...string) string { return filepath.Join(s.dir, filepath.Join(elem...)) }

// OverlaysDir is where exec and env keep the kubeconfigs by which they set a context.
func (s Store) OverlaysDir() string { return s.path("leads") }

// ExecShimsDir is where exec keeps the shims that it gives a command.
func (s Store) ExecShimsDir() string { return s.path("exec-shims") }

// keys returns the names of the records in a directory.
func (s Store) keys(dir string) []string {
	entries, _ := os.ReadDir(s.path(dir))
	var keys []string
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

type envelope[T any] struct {
	Version int `json:"version"`
	Record  T   `json:"record"`
}

var errDamaged = errors.New("is damaged")

// read returns the record at path, or the zero record if there is none.
func read[T any](path string) (T, error) {
	var none T
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return none, fmt.Errorf("record %s %w", path, errDamaged) // to read a pipe would never end
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return none, nil
	}
	if err != nil {
		return none, err
	}
	var e envelope[T]
	err = json.Unmarshal(data, &e)
	if e.Version > formatVersion {
		return none, fmt.Errorf("record %s was written by a newer kguard", path)
	}
	if err != nil || e.Version < 1 {
		return none, fmt.Errorf("record %s %w", path, errDamaged)
	}
	return e.Record, nil
}

// ofProcesses are the directories of the records that each serve one process, which no crash spares.
var ofProcesses = []string{"passes", "pulls", "selections"}

func encode[T any](record T) ([]byte, error) {
	data, err := json.Marshal(envelope[T]{Version: formatVersion, Record: record})
	return append(data, '\n'), err
}

func write[T any](path string, record T) error {
	data, err := encode(record)
	if err != nil {
		return err
	}
	removeStaleTemps(filepath.Dir(path))
	if slices.Contains(ofProcesses, filepath.Base(filepath.Dir(path))) {
		return safefile.WritePassing(path, data, time.Time{})
	}
	return safefile.WritePrivate(path, data)
}

// removeStaleTemps removes the unfinished records that a killed kguard left in dir.
func removeStaleTemps(dir string) { safefile.Expire(dir, ".*.json[0-9]*", tempLifetime) }

// update changes a record under a lock. A damaged record starts afresh; one
// from a newer kguard is left alone.
func update[T any](path string, change func(*T)) error {
	unlock, err := lockDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	record, err := read[T](path)
	if err != nil && !errors.Is(err, errDamaged) {
		return err
	}
	change(&record)
	return write(path, record)
}

// lockDir locks the records in dir.
func lockDir(dir string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockDeadline)
	defer cancel()
	path := filepath.Join(dir, ".lock")
	unlock, err = lock(ctx, path)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another kguard holds %s; if it is stopped, resume or end it", path)
	}
	return unlock, err
}

// lock takes a lock that the system releases if this process dies.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return safefile.Lock(ctx, path)
}

// expire removes the records in dir that have not been written for maxAge, and spares its lock.
func expire(dir string, maxAge time.Duration) { safefile.Expire(dir, "[^.]*", maxAge) }
