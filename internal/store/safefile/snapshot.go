package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"
)

const (
	// PipeWait allows for a command that decrypts a file, as in --kubeconfig <(...).
	PipeWait = 30 * time.Second
	// settleTime is how long a file must have been left alone to count as whole, where its writers cannot be seen.
	settleTime = 100 * time.Millisecond
)

// snapshot is a file as it was at a moment when nobody was writing it.
type snapshot struct {
	path   string      // as given
	target string      // behind any symlink
	info   fs.FileInfo // nil if there was no file
	file   *os.File    // nil unless it was a regular one
	data   []byte
}

// ReadWhole returns a file once nobody is writing it, and nil if it is missing.
func ReadWhole(path string, most Size) ([]byte, error) {
	s, err := takeSnapshot(path, most)
	s.close()
	return s.data, err
}

// takeSnapshot waits for a writer to finish. The AWS CLI empties a file and then takes its time
// to fill it, and half a file can parse. The caller closes the snapshot.
func takeSnapshot(path string, most Size) (snapshot, error) {
	for deadline := time.Now().Add(lockWait); time.Now().Before(deadline); time.Sleep(poll) {
		s, err := openSnapshot(path, most)
		if err != nil {
			s.close()
			return snapshot{}, err
		}
		if s.file == nil {
			return s, nil
		}
		if _, known := hasWriter(s.file); !known {
			s.settle()
		}
		if !s.touched() {
			return s, nil
		}
		s.close()
	}
	return snapshot{}, fmt.Errorf("%s: %w", path, errStillWritten)
}

func openSnapshot(path string, most Size) (s snapshot, err error) {
	s.path = path
	if s.target, err = FollowLinks(path); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		s.info = info
		s.data, err = ReadAny(path, most, PipeWait)
		return s, err
	}
	if err := Recover(path); err != nil {
		return s, err
	}
	s.file, err = os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return s, err
	}
	if s.data, err = readAll(path, s.file, most); err != nil {
		return s, err
	}
	s.info, err = s.file.Stat()
	return s, err
}

func (s snapshot) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing was written
	}
}

// settle waits until the file's last write is settleTime old.
func (s snapshot) settle() {
	if s.file != nil {
		time.Sleep(min(settleTime, settleTime-time.Since(s.info.ModTime())))
	}
}

// holds reports whether the file that was opened has this content now.
func (s snapshot) holds(data []byte) bool {
	whole := io.NewSectionReader(s.file, 0, math.MaxInt64)
	now, err := readAll(s.path, whole, Size(len(data)))
	return err == nil && bytes.Equal(now, data)
}

// touched reports whether someone has written to the file that was opened, or has it open to do so.
func (s snapshot) touched() bool {
	if !s.holds(s.data) {
		return true
	}
	writing, _ := hasWriter(s.file)
	return writing
}

// stale reports whether the path no longer leads to what was read. A pipe cannot be read twice, and never is.
func (s snapshot) stale() bool {
	if target, _ := FollowLinks(s.path); target != s.target {
		return true
	}
	now, err := os.Stat(s.path)
	if s.info == nil {
		return err == nil
	}
	return s.file != nil && (err != nil || !os.SameFile(now, s.info) || s.touched())
}

func (s snapshot) overtaken() error { return fmt.Errorf("%s: %w", s.path, errOvertaken) }
