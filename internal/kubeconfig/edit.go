package kubeconfig

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"kguard/internal/process"
)

const (
	// lockWait is how long a lock, or a writer that has the file open, is waited for.
	lockWait     = 5 * time.Second
	editAttempts = 10
)

// ErrBusy matches the errors of a kubeconfig that is locked, or that another program is writing.
var ErrBusy = errors.New("the kubeconfig is busy")

// busyError is an ErrBusy in its own words.
type busyError string

func (e busyError) Error() string        { return string(e) }
func (e busyError) Is(target error) bool { return target == ErrBusy }

const errOvertaken = busyError("another program keeps rewriting it; try again")

// Edit applies change to the kubeconfig at path, and writes the file if its meaning changed.
// A missing file is an empty document. change can run more than once, each time on a fresh document,
// and runs without the lock, which is taken only to check that the file is as it was and to replace it.
func Edit(path string, change func(*Document) error) (changed bool, err error) {
	return edit(path, change, lockWait)
}

// Preview is Edit with no lock and no write.
func Preview(path string, change func(*Document) error) error {
	old, err := readSnapshot(path, lockWait)
	if err != nil {
		return err
	}
	defer old.close()
	_, err = old.apply(change)
	return err
}

// editor is one call of Edit.
type editor struct {
	path    string
	wait    time.Duration
	signals process.Signals
}

func edit(path string, change func(*Document) error, wait time.Duration) (changed bool, err error) {
	e := editor{path, wait, process.CatchSignals()}
	defer func() { err = errors.Join(err, resume(e.signals)) }()
	return e.edit(change)
}

func (e editor) edit(change func(*Document) error) (changed bool, err error) {
	for range editAttempts {
		if changed, err = e.attempt(change); !errors.Is(err, errOvertaken) {
			break
		}
	}
	return changed, err
}

// attempt fails with errOvertaken if another writer got in between.
func (e editor) attempt(change func(*Document) error) (changed bool, err error) {
	old, err := readSnapshot(e.path, e.wait)
	if err != nil {
		return false, err
	}
	defer old.close()
	removeStaleTemps(old.target)

	var cut bool
	data, err := old.apply(func(d *Document) error {
		cut = d.looksCut()
		return change(d)
	})
	if (err != nil || data != nil && cut) && old.info != nil {
		// A script can close the file between two parts, where no lease sees it.
		settle(old.info)
	}
	if data == nil {
		// Even an error, or nothing to do, holds only for the file as it was.
		if old.stale() {
			return false, old.overtaken()
		}
		return false, err
	}
	err = e.replace(old, data)
	return err == nil, err
}

// looksCut reports whether users are missing, which kubectl and the AWS CLI write last.
func (d *Document) looksCut() bool {
	for _, context := range d.loaded.Contexts {
		if context.AuthInfo != "" && d.loaded.AuthInfos[context.AuthInfo] == nil {
			return true
		}
	}
	return lookup(d.docs[0].Content[0], "users") == nil
}

func notDefined(paths []string, kind, name string) error {
	return fmt.Errorf("no %s %q in %s", kind, name, strings.Join(paths, ", "))
}
