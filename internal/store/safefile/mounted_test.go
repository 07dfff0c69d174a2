package safefile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"kguard/e2e/sample"
)

// mounted saves a file that counts as mounted, and returns it with the directory of copies.
func mounted(t *testing.T, text string) (path, copies string) {
	state, was := t.TempDir(), IsMounted
	t.Setenv("XDG_STATE_HOME", state)
	IsMounted = func(string) bool { return true }
	t.Cleanup(func() { IsMounted = was })
	return sample.Save(t, text, 0o600), filepath.Join(state, "kguard", "recovery")
}

func copiesIn(dir string) []string { return sample.Must(filepath.Glob(dir + "/*/*")) }

func TestMountedFileKeepsItsInodeAndEveryEdit(t *testing.T) {
	path, copies := mounted(t, "")
	before := sample.Must(os.Stat(path))
	var edits sync.WaitGroup
	for i := range 3 {
		edits.Go(func() {
			add := Edit{Path: path, Most: 1 << 20, Change: func(old []byte) (Draft, error) { return Draft{Data: fmt.Appendf(nil, "%s%d\n", old, i)}, nil }}
			if _, err := add.Apply(); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	got := sample.OnlyFile(t, path)
	if len(got) != 6 || !os.SameFile(before, sample.Must(os.Stat(path))) || len(copiesIn(copies)) > 0 {
		t.Errorf("got %q, another inode, or the copies %v", got, copiesIn(copies))
	}
}

func TestMountedFileKeepsWhatAnotherWrote(t *testing.T) {
	path, _ := mounted(t, "old\n")
	sample.Must(marking(path, sync.OnceFunc(func() { sample.NoError(t, os.WriteFile(path, []byte("theirs\n"), 0)) })).Apply())
	if got := sample.OnlyFile(t, path); got != mark+"theirs\n" {
		t.Errorf("got %q", got)
	}
}

func TestMountedFileIsLeftAloneWithoutItsLockOrACopy(t *testing.T) {
	path, copies := mounted(t, "old\n")
	sample.NoError(t, os.WriteFile(path+".lock", nil, 0))
	impatient(t)
	if _, err := marking(path, nothing).Apply(); !errors.Is(err, ErrBusy) || len(copiesIn(copies)) > 0 {
		t.Errorf("got %v, and the copies %v", err, copiesIn(copies))
	}
	sample.NoError(t, os.Remove(path+".lock"))
	t.Setenv("XDG_STATE_HOME", os.DevNull)
	if _, err := marking(path, nothing).Apply(); !strings.Contains(fmt.Sprint(err), "XDG_STATE_HOME") || sample.OnlyFile(t, path) != "old\n" {
		t.Errorf("got %v, or the file changed", err)
	}
}

// dying is a file that takes so many bytes and truncations, and then nothing.
type dying struct {
	*os.File
	left int
	// midway is set if it died within a write over the text.
	midway bool
}

func (d *dying) WriteAt(data []byte, offset int64) (int, error) {
	n := sample.Must(d.File.WriteAt(data[:min(len(data), d.left)], offset))
	if d.left -= n; n < len(data) {
		d.midway = n > 0 && offset == 0
		return n, syscall.ENOSPC
	}
	return n, nil
}

func (d *dying) Truncate(size int64) error {
	if d.left == 0 {
		return syscall.EIO
	}
	return d.File.Truncate(size)
}

func TestAWriteInPlaceThatStopsAtAnyByteIsRecovered(t *testing.T) {
	const short, long = "a: 1\nb: 2\n", "key: 3\nand: 45\n"
	for before, after := range map[string]string{short: long, long: short} {
		whole := func(text string) bool {
			text = strings.TrimRight(text, "\n") + "\n"
			return text == before || text == after
		}
		for left, done := 0, false; !done; left++ {
			path, copies := mounted(t, before)
			sample.NoError(t, recoveryOf(sample.Must(os.Stat(path))).save([]byte(before), []byte(after)))
			f := &dying{File: sample.Must(os.OpenFile(path, os.O_RDWR, 0)), left: left}
			done = writeOver(f, len(before), []byte(after)) == nil
			sample.NoError(t, f.Close())
			if got := sample.OnlyFile(t, path); !f.midway && !whole(got) || done && got != after {
				t.Errorf("after %d bytes, and with no recovery, it is %q", left, got)
			}
			got := string(sample.Must(ReadWhole(path, 1<<20)))
			if !whole(got) || got != sample.OnlyFile(t, path) || len(copiesIn(copies)) > 0 {
				t.Errorf("after %d bytes it was recovered as %q, leaving %v", left, got, copiesIn(copies))
			}
		}
	}
}

func TestRecoverLeavesWhatWasWrittenSince(t *testing.T) {
	for _, theirs := range []string{"a: 9\n", "", "a: 1\nb: 2\nc: 3\n"} {
		path, copies := mounted(t, theirs)
		sample.NoError(t, recoveryOf(sample.Must(os.Stat(path))).save([]byte("a: 1\n"), []byte("a: 1\nb: 2\n")))
		sample.Must(marking(path, nothing).Apply())
		if got := sample.OnlyFile(t, path); got != mark+theirs || len(copiesIn(copies)) != 2 {
			t.Errorf("got %q, and the copies %v", got, copiesIn(copies))
		}
	}
}
