package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kguard/internal/store/safefile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withEntry returns a directory of its own in which the key k holds "value".
func withEntry(t *testing.T) Dir {
	t.Helper()
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	d := Open("kind", time.Hour)
	d.Write("k", []byte("value"))
	if got := d.Read("k"); string(got) != "value" {
		t.Fatalf("read %q", got)
	}
	return d
}

func TestFilesArePrivate(t *testing.T) {
	d := withEntry(t)
	d.Mark("k", "ann")
	d.Lock(t.Context(), "k")()
	for name, want := range map[string]os.FileMode{"..": 0o700, ".": 0o700, "k": 0o600, "k.marks": 0o600, "k.lock": 0o600} {
		info, err := os.Stat(filepath.Join(d.path, name))
		if check(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}

func TestKeyHidesItsValue(t *testing.T) {
	if key := Key("secret"); strings.Contains(key, "secret") || key != Key("secret") || key == Key("other") {
		t.Errorf("got %s", key)
	}
}

func TestSpoiltEntryIsMissingUntilItIsWrittenAgain(t *testing.T) {
	for name, spoil := range map[string]func(path string, data []byte) error{
		"empty": func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"cut":   func(path string, data []byte) error { return os.Truncate(path, int64(len(data)-1)) },
		"changed": func(path string, data []byte) error {
			return os.WriteFile(path, append(data[:len(data)-1], 'E'), 0o600)
		},
		"readable": func(path string, _ []byte) error { return os.Chmod(path, 0o640) },
		"writable": func(path string, _ []byte) error { return os.Chmod(path, 0o602) },
		"a link": func(path string, _ []byte) error {
			return errors.Join(os.Rename(path, path+".moved"), os.Symlink(path+".moved", path))
		},
		"another key's": func(path string, _ []byte) error {
			Open("kind", time.Hour).Write("k2", []byte("value"))
			return os.Rename(path+"2", path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := withEntry(t)
			check(t, spoil(filepath.Join(d.path, "k"), d.readFile("k")))
			if got := d.Read("k"); got != nil {
				t.Errorf("read %q", got)
			}
			if d.Write("k", []byte("again")); string(d.Read("k")) != "again" {
				t.Error("it was not replaced")
			}
		})
	}
}

func TestDirectoryThatOthersCanWriteIsNotUsed(t *testing.T) {
	for _, name := range []string{".", ".."} {
		d := withEntry(t)
		check(t, os.Chmod(filepath.Join(d.path, name), 0o770))
		if d.Write("k", []byte("other")); d.Read("k") != nil || d.Mark("k", "ann") {
			t.Errorf("%s was trusted", name)
		}
		check(t, os.Chmod(filepath.Join(d.path, name), 0o700))
		if got := d.Read("k"); string(got) != "value" {
			t.Errorf("afterwards it holds %q", got)
		}
	}
}

func TestWriteRemovesOnlyOldEntries(t *testing.T) {
	d := withEntry(t)
	d.Write("old", []byte("value"))
	check(t, os.Chtimes(filepath.Join(d.path, "old"), time.Time{}, time.Now().Add(-2*time.Hour)))
	if d.Write("other", nil); d.Read("old") != nil || d.Read("k") == nil {
		t.Errorf("old holds %q, and k %q", d.Read("old"), d.Read("k"))
	}
}

func TestMarksLastAsLongAsTheirEntry(t *testing.T) {
	d := withEntry(t)
	if !d.Mark("k", "12") || !d.Mark("k", "1") || !d.Mark("k", "2") {
		t.Error("a first mark was taken for a second")
	}
	if d.Mark("k", "12") || d.Mark("k", "2") {
		t.Error("a second mark was taken for a first")
	}
	if d.Write("k", []byte("other")); !d.Mark("k", "12") {
		t.Error("a mark outlived its entry")
	}
}

func TestLockHoldsUpOnlyItsOwnKey(t *testing.T) {
	d := withEntry(t)
	waits := func(key string, patience time.Duration) bool {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		d.Lock(ctx, key)()
		return ctx.Err() != nil
	}
	unlock := d.Lock(t.Context(), "k")
	if !waits("k", 50*time.Millisecond) {
		t.Error("a held lock was taken")
	}
	if waits("other", time.Minute) {
		t.Error("another key was held up")
	}
	if unlock(); waits("k", time.Minute) {
		t.Error("a released lock was waited for")
	}
}

func TestDerive(t *testing.T) {
	withEntry(t)
	source := filepath.Join(t.TempDir(), "source")
	write := func(text string) {
		check(t, os.WriteFile(source, []byte(text), 0o600))
		for settled := false; !settled; time.Sleep(time.Millisecond) {
			_, settled = safefile.StampSince(source, time.Now())
		}
	}
	derives := func(input, want string, computes bool, meanwhile func() error) {
		t.Helper()
		computed := false
		got, err := Derive("kind", input, func() (string, []string, error) {
			computed = true
			data, err := os.ReadFile(source)
			return string(data), []string{source}, errors.Join(err, meanwhile())
		})
		if err != nil {
			got = err.Error()
		}
		if got != want || computed != computes {
			t.Errorf("got %q, want %q; computed: %t", got, want, computed)
		}
	}
	nothing := func() error { return nil }

	write("one")
	derives("a", "one", true, nothing)
	derives("a", "one", false, nothing)
	derives("b", "one", true, nothing)
	write("two")
	derives("a", "two", true, nothing)
	derives("a", "two", false, nothing)

	derives("fails", "broken", true, func() error { return errors.New("broken") })
	derives("fails", "two", true, nothing)

	derives("races", "two", true, func() error { write("six"); return nil })
	derives("races", "six", true, nothing)
}
