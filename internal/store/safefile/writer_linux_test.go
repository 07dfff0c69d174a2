package safefile

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"kguard/e2e/sample"
)

func TestEditLeavesHalfAFileToItsWriter(t *testing.T) {
	path := sample.Save(t, "", 0o600)
	writer := sample.Must(os.OpenFile(path, os.O_WRONLY, 0))
	sample.Must(writer.WriteString(sample.HandKept))
	// However long the writer has paused.
	sample.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	bePatient := impatient(t)
	if changed, err := marking(path, nothing).Apply(); changed || !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	sample.WantText(t, path, sample.HandKept)

	bePatient()
	time.AfterFunc(poll, func() {
		sample.Must(writer.WriteString(sample.LateUser))
		_ = writer.Close()
	})
	sample.Must(marking(path, nothing).Apply())
	if got := sample.OnlyFile(t, path); !strings.Contains(got, mark) || !strings.Contains(got, sample.LateUser) {
		t.Errorf("got\n%s", got)
	}
}

func TestEditWaitsForAWriterThatHasOnlyOpened(t *testing.T) {
	path := sample.Save(t, sample.HandKept, 0o600)
	impatient(t)
	var writer *os.File
	_, err := marking(path, func() {
		writer = sample.Must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	}).Apply()
	if !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	sample.Must(writer.WriteString(sample.LateUser))
	sample.NoError(t, writer.Close())
	sample.WantText(t, path, sample.HandKept+sample.LateUser)
}
