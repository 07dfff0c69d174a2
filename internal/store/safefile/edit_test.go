package safefile

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"kguard/e2e/sample"
)

const mark = "# edited\n"

// marking is the edit that puts mark at the top of a file, and calls meanwhile as it does.
func marking(path string, meanwhile func()) Edit {
	return Edit{Path: path, Most: 1 << 20, Change: func(old []byte) (Draft, error) {
		if meanwhile(); bytes.HasPrefix(old, []byte(mark)) {
			return Draft{}, nil
		}
		return Draft{Data: append([]byte(mark), old...)}, nil
	}}
}

func nothing() {}

// impatient has edits give up soon, until it is undone or the test ends.
func impatient(t *testing.T) (undo func()) {
	was := lockWait
	lockWait = 4 * poll
	undo = func() { lockWait = was }
	t.Cleanup(undo)
	return undo
}

func TestEditKeepsLinkModeAndOwner(t *testing.T) {
	target := sample.Save(t, sample.HandKept, 0o664)
	if os.Getuid() == 0 {
		sample.NoError(t, os.Chown(target, 1234, 5678))
	}
	link := filepath.Join(t.TempDir(), "link")
	sample.NoError(t, os.Symlink(target, link))
	before := sample.Must(os.Stat(target))

	changed := sample.Must(marking(link, nothing).Apply())
	after := sample.Must(os.Stat(target))
	was, is := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t)
	if !changed || !strings.Contains(sample.OnlyFile(t, link), mark) || sample.Must(os.Readlink(link)) != target {
		t.Error("the file behind the link was not guarded")
	}
	if after.Mode() != before.Mode() || was.Uid != is.Uid || was.Gid != is.Gid || os.SameFile(before, after) {
		t.Errorf("want a new file with the old mode and owner, got %v %d:%d", after.Mode(), is.Uid, is.Gid)
	}
	if sample.Must(marking(link, nothing).Apply()) || !os.SameFile(after, sample.Must(os.Stat(target))) {
		t.Error("a second edit wrote the file")
	}
}

func TestEditWaitsForTheLock(t *testing.T) {
	path := sample.Save(t, sample.HandKept, 0o600)
	sample.NoError(t, os.WriteFile(path+".lock", nil, 0))
	bePatient := impatient(t)
	if _, err := marking(path, nothing).Apply(); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "remove "+path+".lock") {
		t.Errorf("got %v", err)
	}
	sample.NoError(t, marking(path, nothing).Preview())
	if string(sample.Must(os.ReadFile(path))) != sample.HandKept {
		t.Error("a locked file changed")
	}

	bePatient()
	unlocked := make(chan error)
	go func() {
		awaitNewVersion(path)
		unlocked <- os.Remove(path + ".lock")
	}()
	changed := sample.Must(marking(path, nothing).Apply())
	sample.NoError(t, <-unlocked)
	if !changed || !strings.Contains(sample.OnlyFile(t, path), mark) {
		t.Error("not guarded once the lock was free")
	}
}

// awaitNewVersion returns once an edit is past its first look at the file, and on its way to the lock.
func awaitNewVersion(path string) {
	for len(sample.Must(filepath.Glob(filepath.Dir(path)+"/.config[0-9]*"))) == 0 {
		time.Sleep(time.Millisecond)
	}
}

func TestEditKeepsWhatTheLocksHolderWrote(t *testing.T) {
	target := sample.Save(t, sample.HandKept, 0o600)
	link := filepath.Join(t.TempDir(), "link")
	// kubectl takes the lock under the name that it was given.
	sample.NoError(t, errors.Join(os.Symlink(target, link), os.WriteFile(link+".lock", nil, 0)))
	done := make(chan error)
	go func() {
		awaitNewVersion(target)
		done <- errors.Join(os.WriteFile(link, []byte(sample.NeighbourOnly), 0), os.Remove(link+".lock"))
	}()
	sample.Must(marking(link, nothing).Apply())
	sample.NoError(t, <-done)
	sample.WantText(t, target, mark+sample.NeighbourOnly)
}

func TestEditRemovesOnlyWhatAKilledOneLeft(t *testing.T) {
	path := sample.Save(t, sample.NeighbourOnly, 0o600)
	left, atWork := sample.Must(newVersion(path, 0o600)), sample.Must(newVersion(path, 0o600))
	sample.NoError(t, errors.Join(left.Close(), atWork.Close()))
	users := filepath.Join(filepath.Dir(path), ".config20260101120000")
	sample.NoError(t, os.WriteFile(users, nil, 0o600))
	for _, old := range []string{left.Name(), users} {
		sample.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-time.Hour)))
	}
	sample.Must(marking(path, nothing).Apply())
	for name, want := range map[string]bool{left.Name(): false, atWork.Name(): true, users: true} {
		if _, err := os.Stat(name); (err == nil) != want {
			t.Errorf("%s: want it kept: %v, got %v", name, want, err)
		}
	}
}

func TestEditStartsAgainAfterAnUnlockedWriter(t *testing.T) {
	for _, tc := range []struct {
		name, start string
		writes      int
	}{
		{"once", sample.HandKept, 1},
		{"while truncated", "", 1},
		{"without end", sample.HandKept, editAttempts},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := sample.Save(t, tc.start, 0o600)
			theirs, calls := sample.HandKept, 0
			changed, err := marking(path, func() {
				if calls++; calls <= tc.writes {
					theirs += "# theirs\n"
					sample.NoError(t, os.WriteFile(path, []byte(theirs), 0))
				}
			}).Apply()
			got := sample.OnlyFile(t, path)
			if tc.writes == editAttempts {
				if changed || !errors.Is(err, ErrBusy) || got != theirs {
					t.Errorf("got %v\n%s", err, got)
				}
			} else if err != nil || !strings.Contains(got, mark) || !strings.Contains(got, "# theirs") {
				t.Errorf("got %v\n%s", err, got)
			}
		})
	}
}

func TestSignalLeavesNoLock(t *testing.T) {
	signals := map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM}
	if sig, child := signals[os.Getenv("EDIT_SIGNAL")]; child {
		sample.Must(marking(os.Getenv("EDIT_PATH"), func() {
			seen := make(chan os.Signal, 1)
			signal.Notify(seen, sig)
			defer signal.Stop(seen)
			sample.NoError(t, syscall.Kill(os.Getpid(), sig))
			<-seen
		}).Apply())
		time.Sleep(time.Minute) // the signal ends this
		return
	}

	// A child inherits an ignored SIGINT, as under a shell's &, but not a handled one.
	handled := make(chan os.Signal, 1)
	signal.Notify(handled, syscall.SIGINT)
	defer signal.Stop(handled)
	for name, sig := range signals {
		path := sample.Save(t, sample.HandKept, 0o600)
		cmd := exec.CommandContext(t.Context(), sample.Must(os.Executable()), "-test.run=^TestSignalLeavesNoLock$")
		cmd.Env = append(os.Environ(), "EDIT_SIGNAL="+name, "EDIT_PATH="+path)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != sig {
			t.Errorf("want an end by %s, got %v\n%s", name, err, out)
		}
		if !strings.Contains(sample.OnlyFile(t, path), mark) {
			t.Error("the edit was not finished")
		}
	}
}
