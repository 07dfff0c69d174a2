package kubeconfig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func setLateWriterWait(t *testing.T, wait time.Duration) {
	was := lateWriterWait
	lateWriterWait = wait
	t.Cleanup(func() { lateWriterWait = was })
}

func TestEditLocksOnlyToWrite(t *testing.T) {
	target := tempKubeconfig(t, handKept, 0o600)
	link := filepath.Join(t.TempDir(), "link")
	noError(t, os.Symlink(target, link))
	_, err := edit(link, func(d *Document) error {
		// kubectl can take the lock meanwhile, under the name that it was given.
		noError(t, must(os.OpenFile(link+".lock", os.O_CREATE|os.O_EXCL, 0)).Close())
		return guardFile(d)
	}, lockPoll)
	if !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	if must(Edit(link, func(*Document) error { return nil })) {
		t.Error("nothing was to change")
	}
	wantText(t, target, handKept)
}

const lateUser = "- name: late\n  user: {token: l}\n"

// A second name reaches the old inode after the rename, as an open that began before it does.
func TestEditKeepsALateWrite(t *testing.T) {
	path := tempKubeconfig(t, handKept, 0o600)
	oldInode := filepath.Join(t.TempDir(), "old")
	noError(t, os.Link(path, oldInode))
	setLateWriterWait(t, time.Minute)
	done := make(chan error, 1)
	go func() {
		for !strings.Contains(string(must(os.ReadFile(path))), guardPath) {
			time.Sleep(writerPoll)
		}
		done <- os.WriteFile(oldInode, []byte(handKept+"# theirs\n"+lateUser), 0)
	}()
	calls := 0
	changed := must(Edit(path, func(d *Document) error {
		if calls++; calls > 1 {
			lateWriterWait = 0
		}
		return guardFile(d)
	}))
	noError(t, <-done)
	if got := onlyFile(t, path); !changed || !strings.Contains(got, guardPath) || !strings.Contains(got, "# theirs\n"+lateUser) {
		t.Errorf("got\n%s", got)
	}
}

func TestLateWriteIsMergedWithANewerOne(t *testing.T) {
	path := tempKubeconfig(t, handKept, 0o600)
	old := must(readSnapshot(path, lockWait))
	defer old.close()
	late := must(os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0))
	must(late.WriteString(strings.Replace(handKept, "token: t", "token: new", 1) + lateUser + "current-context: late\n"))
	noError(t, late.Close())
	spare := filepath.Join(t.TempDir(), "spare")
	noError(t, os.Rename(path, spare))
	ours, _ := operate(t, handKept, guardUsers)
	noError(t, os.WriteFile(path, []byte(ours+neighbourUser), 0o600))

	e := editor{path: path, wait: lockWait}
	if e.putBack(old, spare, []byte(ours)) {
		t.Fatal("the newer write was replaced")
	}
	noError(t, e.carryOver(old))
	got := must(clientcmd.Load([]byte(onlyFile(t, path))))
	if users := got.AuthInfos; len(users) != 4 || !IsGuard(users["a"].Exec) || users["b"].Token != "new" || got.CurrentContext != "late" {
		t.Errorf("got\n%s", onlyFile(t, path))
	}
}

func TestEditLetsAFileThatLooksCutSettle(t *testing.T) {
	for _, text := range []string{"", "clusters: []\n", "contexts: [{name: a, context: {user: a}}]\nusers:\n"} {
		path := tempKubeconfig(t, text, 0o600)
		written := must(os.Stat(path)).ModTime()
		if !must(Edit(path, chooseDev)) || time.Since(written) < settleTime {
			t.Errorf("%q was replaced before its writer could go on", text)
		}
	}
}

func TestReadSettledSeesAWriter(t *testing.T) {
	path := tempKubeconfig(t, handKept, 0o600)
	s := must(readSnapshot(path, lockWait))
	defer s.close()
	data, settled, err := s.readSettled()
	if err != nil || !settled || string(data) != handKept || time.Since(s.info.ModTime()) < settleTime {
		t.Errorf("a file that was left alone: settled %v, %v", settled, err)
	}

	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		f := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
		defer f.Close()
		for {
			select {
			case <-stop:
				return
			case <-time.After(writerPoll):
				must(f.WriteString("# more\n"))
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
	path := tempKubeconfig(t, neighbourOnly, 0o600)
	ended := exec.CommandContext(t.Context(), "true")
	noError(t, ended.Run())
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
		noError(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), nil, 0o600))
	}
	must(Edit(path, guardFile))
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(filepath.Dir(path), name)); (err == nil) != want {
			t.Errorf("%s: want it kept: %v, got %v", name, want, err)
		}
	}
}

// The writer reads, truncates and writes in two parts with no lock, as the AWS CLI does.
func TestEditLosesNothingOfAnInPlaceWriter(t *testing.T) {
	const writes = 150
	path := tempKubeconfig(t, neighbourOnly, 0o600)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range writes {
			config := must(clientcmd.LoadFromFile(path))
			config.AuthInfos[fmt.Sprint("u", i)] = &clientcmdapi.AuthInfo{Token: "t"}
			text := string(must(clientcmd.Write(*config)))
			cut := strings.LastIndex(text, "- name:")
			f := must(os.OpenFile(path, os.O_RDWR|os.O_TRUNC, 0))
			must(f.WriteString(text[:cut]))
			time.Sleep(time.Duration(i%3) * time.Millisecond)
			must(f.WriteString(text[cut:]))
			_ = f.Close()
			time.Sleep(time.Duration(i%16) * time.Millisecond)
		}
	}()
	edits := 0
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
		}
		changed, err := Edit(path, func(d *Document) error {
			d.setCurrentContext(fmt.Sprint("c", edits))
			return nil
		})
		if changed {
			edits++
		} else if !errors.Is(err, ErrBusy) {
			t.Errorf("got %v", err)
		}
	}
	t.Logf("%d edits", edits)
	if got := must(clientcmd.Load([]byte(onlyFile(t, path)))); len(got.AuthInfos) != writes+1 || edits == 0 {
		t.Errorf("%d of %d users are left after %d edits", len(got.AuthInfos), writes+1, edits)
	}
}
