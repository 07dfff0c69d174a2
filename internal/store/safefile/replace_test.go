package safefile

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kguard/e2e/sample"
)

func setLateWriterWait(t *testing.T, wait time.Duration) {
	was := lateWriterWait
	lateWriterWait = wait
	t.Cleanup(func() { lateWriterWait = was })
}

func TestEditLocksOnlyToWrite(t *testing.T) {
	target := sample.Save(t, sample.HandKept, 0o600)
	link := filepath.Join(t.TempDir(), "link")
	sample.NoError(t, os.Symlink(target, link))
	_, err := marking(link, func() {
		// kubectl can take the lock meanwhile, under the name that it was given.
		sample.NoError(t, sample.Must(os.OpenFile(link+".lock", os.O_CREATE|os.O_EXCL, 0)).Close())
	}).apply(lockPoll)
	if !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	if idle := sample.Must(Edit{Path: link, Most: 1 << 20, Change: func([]byte) (Draft, error) { return Draft{}, nil }}.Apply()); idle {
		t.Error("nothing was to change")
	}
	sample.WantText(t, target, sample.HandKept)
}

// A second name reaches the old inode after the rename, as an open that began before it does.
func TestEditKeepsALateWrite(t *testing.T) {
	path := sample.Save(t, sample.HandKept, 0o600)
	oldInode := filepath.Join(t.TempDir(), "old")
	sample.NoError(t, os.Link(path, oldInode))
	setLateWriterWait(t, time.Minute)
	done := make(chan error, 1)
	go func() {
		for !strings.Contains(string(sample.Must(os.ReadFile(path))), mark) {
			time.Sleep(writerPoll)
		}
		done <- os.WriteFile(oldInode, []byte(sample.HandKept+"# theirs\n"+sample.LateUser), 0)
	}()
	calls := 0
	changed := sample.Must(marking(path, func() {
		if calls++; calls > 1 {
			lateWriterWait = 0
		}
	}).Apply())
	sample.NoError(t, <-done)
	if got := sample.OnlyFile(t, path); !changed || !strings.Contains(got, mark) || !strings.Contains(got, "# theirs\n"+sample.LateUser) {
		t.Errorf("got\n%s", got)
	}
}

func TestReadSettledSeesAWriter(t *testing.T) {
	path := sample.Save(t, sample.HandKept, 0o600)
	s := snapshotOf(path)
	defer s.close()
	data, settled, err := s.readSettled()
	if err != nil || !settled || string(data) != sample.HandKept || time.Since(s.info.ModTime()) < settleTime {
		t.Errorf("a file that was left alone: settled %v, %v", settled, err)
	}

	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		f := sample.Must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
		defer f.Close()
		for {
			select {
			case <-stop:
				return
			case <-time.After(writerPoll):
				sample.Must(f.WriteString("# more\n"))
			}
		}
	}()
	for deadline := time.Now().Add(time.Minute); settled && time.Now().Before(deadline); {
		_, settled, err = s.readSettled()
	}
	close(stop)
	<-stopped
	if settled || err != nil {
		t.Errorf("a growing file: settled %v, %v", settled, err)
	}
}

func TestEditRemovesStaleTemps(t *testing.T) {
	path := sample.Save(t, sample.NeighbourOnly, 0o600)
	ended := exec.CommandContext(t.Context(), "true")
	sample.NoError(t, ended.Run())
	now := time.Now().Unix()
	stays := map[string]bool{
		fmt.Sprintf(".config.kguard-%d-%d-a", ended.Process.Pid, now):     false,
		fmt.Sprintf(".config.kguard-%d-%d-a", os.Getpid(), now-3600):      false,
		fmt.Sprintf(".config.kguard-%d-%d-a.bak", ended.Process.Pid, now): true,
		filepath.Base(tempName(path)):                                     true,
		".config.kguard-mine":                                             true,
		"1-1-a":                                                           true,
	}
	for name := range stays {
		sample.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), nil, 0o600))
	}
	sample.Must(marking(path, nothing).Apply())
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(filepath.Dir(path), name)); (err == nil) != want {
			t.Errorf("%s: want it kept: %v, got %v", name, want, err)
		}
	}
}

func TestLateWriteGivesWayToANewerOne(t *testing.T) {
	path := sample.Save(t, sample.HandKept, 0o600)
	old := snapshotOf(path)
	defer old.close()
	spare := filepath.Join(t.TempDir(), "spare")
	sample.NoError(t, os.Rename(path, spare))
	sample.NoError(t, os.WriteFile(path, []byte(mark+sample.NeighbourUser), 0o600))
	if (editor{Edit: marking(path, nothing), wait: lockWait}).putBack(old, spare, []byte(mark)) {
		t.Error("the newer write was replaced")
	}
	sample.WantText(t, path, mark+sample.NeighbourUser)
}
