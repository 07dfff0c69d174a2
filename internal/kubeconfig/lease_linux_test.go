package kubeconfig

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestEditLeavesHalfAFileToItsWriter(t *testing.T) {
	path := tempKubeconfig(t, "", 0o600)
	writer := must(os.OpenFile(path, os.O_WRONLY, 0))
	must(writer.WriteString(handKept))
	// However long the writer has paused.
	noError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	if changed, err := edit(path, guardFile, lockPoll); changed || !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	wantText(t, path, handKept)

	time.AfterFunc(lockPoll, func() {
		must(writer.WriteString(lateUser))
		_ = writer.Close()
	})
	must(Edit(path, guardFile))
	if got := onlyFile(t, path); !strings.Contains(got, guardPath) || !strings.Contains(got, lateUser) {
		t.Errorf("got\n%s", got)
	}
}

func TestEditWaitsForAWriterThatHasOnlyOpened(t *testing.T) {
	path := tempKubeconfig(t, handKept, 0o600)
	var writer *os.File
	_, err := edit(path, func(d *Document) error {
		writer = must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
		return guardFile(d)
	}, lockPoll)
	if !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	must(writer.WriteString(lateUser))
	noError(t, writer.Close())
	wantText(t, path, handKept+lateUser)
}

func TestLeaseHoldsAWriterBack(t *testing.T) {
	path := tempKubeconfig(t, handKept, 0o600)
	s := must(readSnapshot(path, lockWait))
	defer s.close()
	if takeLease(s.file) != noWriter || leaseWanted(s.file) {
		t.Fatal("no lease on a file that nobody writes")
	}
	done := make(chan error)
	go func() { done <- os.WriteFile(path, []byte(neighbourOnly), 0) }()
	for !leaseWanted(s.file) {
		time.Sleep(writerPoll)
	}
	wantText(t, path, handKept)
	dropLease(s.file)
	noError(t, <-done)
	wantText(t, path, neighbourOnly)
}
