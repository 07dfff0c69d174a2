package kubeconfig

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func guardFile(d *Document) error {
	d.Guard(guardPath)
	return nil
}

func chooseDev(d *Document) error {
	d.config.CurrentContext = "dev"
	d.set(d.root(), "current-context", d.node("dev"))
	return nil
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempKubeconfig(t *testing.T, text string, mode fs.FileMode) string {
	path := filepath.Join(t.TempDir(), "config")
	noError(t, os.WriteFile(path, []byte(text), mode))
	noError(t, os.Chmod(path, mode))
	return path
}

// onlyFile returns the contents of path, and fails if a lock or a temporary file lies beside it.
func onlyFile(t *testing.T, path string) string {
	t.Helper()
	if entries := must(os.ReadDir(filepath.Dir(path))); len(entries) != 1 {
		t.Errorf("want one file, got %v", entries)
	}
	return string(must(os.ReadFile(path)))
}

func TestEditKeepsLinkModeAndOwner(t *testing.T) {
	target := tempKubeconfig(t, handKept, 0o664)
	if os.Getuid() == 0 {
		noError(t, os.Chown(target, 1234, 5678))
	}
	link := filepath.Join(t.TempDir(), "link")
	noError(t, os.Symlink(target, link))
	before := must(os.Stat(target))

	changed := must(Edit(link, guardFile))
	after := must(os.Stat(target))
	was, is := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t)
	if !changed || !strings.Contains(onlyFile(t, link), guardPath) || must(os.Readlink(link)) != target {
		t.Error("the file behind the link was not guarded")
	}
	if after.Mode() != before.Mode() || was.Uid != is.Uid || was.Gid != is.Gid || os.SameFile(before, after) {
		t.Errorf("want a new file with the old mode and owner, got %v %d:%d", after.Mode(), is.Uid, is.Gid)
	}
	if must(Edit(link, guardFile)) || !os.SameFile(after, must(os.Stat(target))) {
		t.Error("a second edit wrote the file")
	}
}

func TestEditRefuses(t *testing.T) {
	for want, tc := range map[string]struct {
		text   string
		mode   fs.FileMode
		change func(*Document) error
	}{
		"read-only": {handKept, 0o444, guardFile},
		"config":    {"users: [s3cret", 0o600, chooseDev},
		"no thanks": {handKept, 0o600, func(d *Document) error { return errors.Join(guardFile(d), errors.New("no thanks")) }},
		"left as it was": {handKept, 0o600, func(d *Document) error {
			d.remove(d.userNode("b"), "token") // in the tree, but not in the model
			return guardFile(d)
		}},
	} {
		t.Run(want, func(t *testing.T) {
			path := tempKubeconfig(t, tc.text, tc.mode)
			changed, err := Edit(path, tc.change)
			for _, err := range []error{err, Preview(path, tc.change)} {
				if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
					t.Errorf("got %v", err)
				}
			}
			if changed || onlyFile(t, path) != tc.text {
				t.Error("the file changed")
			}
		})
	}
}

func TestEditWithNothingToWrite(t *testing.T) {
	path := tempKubeconfig(t, neighbourOnly, 0o444)
	noError(t, os.Chmod(filepath.Dir(path), 0o500))
	t.Cleanup(func() { noError(t, os.Chmod(filepath.Dir(path), 0o700)) })
	if must(Edit(path, guardFile)) || onlyFile(t, path) != neighbourOnly {
		t.Error("the file changed")
	}
}

const neighbourOnly = "users:\n" + neighbourUser

func TestEditEmptyFiles(t *testing.T) {
	const want = "apiVersion: v1\nkind: Config\ncurrent-context: dev\n"
	dir := t.TempDir()
	path := filepath.Join(dir, ".kube", "config")
	noError(t, Preview(path, chooseDev))
	if must(Edit(path, guardFile)) || len(must(os.ReadDir(dir))) != 0 {
		t.Error("something was created with no change")
	}
	if !must(Edit(path, chooseDev)) || onlyFile(t, path) != want || must(os.Stat(path)).Mode() != 0o600 {
		t.Errorf("got %q", onlyFile(t, path))
	}

	link := filepath.Join(dir, "link")
	noError(t, errors.Join(os.Remove(path), os.Symlink(".kube/config", link)))
	if !must(Edit(link, chooseDev)) || onlyFile(t, path) != want {
		t.Error("the target of a dangling link was not created")
	}

	for _, text := range []string{"", "\n", "# mine\n", "---\n"} {
		path := tempKubeconfig(t, text, 0o600)
		must(Edit(path, chooseDev))
		if got := onlyFile(t, path); !strings.Contains(got, text) || !strings.HasSuffix(got, "current-context: dev\n") {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestEditWaitsForTheLock(t *testing.T) {
	path := tempKubeconfig(t, handKept, 0o600)
	noError(t, os.WriteFile(path+".lock", nil, 0))
	if _, err := edit(path, guardFile, lockPoll); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "remove "+path+".lock") {
		t.Errorf("got %v", err)
	}
	noError(t, Preview(path, guardFile))
	if string(must(os.ReadFile(path))) != handKept {
		t.Error("a locked file changed")
	}

	unlocked := make(chan error)
	time.AfterFunc(2*lockPoll, func() { unlocked <- os.Remove(path + ".lock") })
	changed := must(edit(path, guardFile, time.Minute))
	noError(t, <-unlocked)
	if !changed || !strings.Contains(onlyFile(t, path), guardPath) {
		t.Error("not guarded once the lock was free")
	}
}

func TestEditStartsAgainAfterAnUnlockedWriter(t *testing.T) {
	for _, tc := range []struct {
		name, start string
		writes      int
	}{
		{"once", handKept, 1},
		{"while truncated", "", 1},
		{"without end", handKept, editAttempts},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := tempKubeconfig(t, tc.start, 0o600)
			theirs, calls := handKept, 0
			changed, err := Edit(path, func(d *Document) error {
				if calls++; calls <= tc.writes {
					theirs += "# theirs\n"
					noError(t, os.WriteFile(path, []byte(theirs), 0))
				}
				return guardFile(d)
			})
			got := onlyFile(t, path)
			if tc.writes == editAttempts {
				if changed || !errors.Is(err, ErrBusy) || got != theirs {
					t.Errorf("got %v\n%s", err, got)
				}
			} else if err != nil || !strings.Contains(got, guardPath) || !strings.Contains(got, "# theirs") {
				t.Errorf("got %v\n%s", err, got)
			}
		})
	}
}

func TestSignalLeavesNoLock(t *testing.T) {
	signals := map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM}
	if sig, child := signals[os.Getenv("EDIT_SIGNAL")]; child {
		must(Edit(os.Getenv("EDIT_PATH"), func(d *Document) error {
			seen := make(chan os.Signal, 1)
			signal.Notify(seen, sig)
			defer signal.Stop(seen)
			noError(t, syscall.Kill(os.Getpid(), sig))
			<-seen
			return guardFile(d)
		}))
		time.Sleep(time.Minute) // the signal ends this
		return
	}

	// A child inherits an ignored SIGINT, as under a shell's &, but not a handled one.
	handled := make(chan os.Signal, 1)
	signal.Notify(handled, syscall.SIGINT)
	defer signal.Stop(handled)
	for name, sig := range signals {
		path := tempKubeconfig(t, handKept, 0o600)
		cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestSignalLeavesNoLock$")
		cmd.Env = append(os.Environ(), "EDIT_SIGNAL="+name, "EDIT_PATH="+path)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != sig {
			t.Errorf("want an end by %s, got %v\n%s", name, err, out)
		}
		if !strings.Contains(onlyFile(t, path), guardPath) {
			t.Error("the edit was not finished")
		}
	}
}
