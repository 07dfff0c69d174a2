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

func snapshotOf(path string) snapshot {
	return sample.Must(editor{Edit: marking(path, nothing), wait: lockWait}.snapshot())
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
	if _, err := marking(path, nothing).apply(lockPoll); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "remove "+path+".lock") {
		t.Errorf("got %v", err)
	}
	sample.NoError(t, marking(path, nothing).Preview())
	if string(sample.Must(os.ReadFile(path))) != sample.HandKept {
		t.Error("a locked file changed")
	}

	unlocked := make(chan error)
	time.AfterFunc(2*lockPoll, func() { unlocked <- os.Remove(path + ".lock") })
	changed := sample.Must(marking(path, nothing).apply(time.Minute))
	sample.NoError(t, <-unlocked)
	if !changed || !strings.Contains(sample.OnlyFile(t, path), mark) {
		t.Error("not guarded once the lock was free")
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
