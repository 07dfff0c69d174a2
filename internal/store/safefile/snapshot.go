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
	PipeWait   = 30 * time.Second
	writerPoll = time.Millisecond
	// settleTime is how long a file must have been left alone to count as whole, where no lease can tell.
	settleTime = 100 * time.Millisecond
)

// writers says whether a file is open for writing.
type writers int

const (
	unknownWriters writers = iota
	noWriter
	someWriter
)

// snapshot is a file as it was at a moment when nobody was writing it.
type snapshot struct {
	path   string      // as given
	target string      // behind any symlink
	file   *os.File    // stays with the inode through a rename; nil for a pipe or a device
	info   fs.FileInfo // nil, as file is, if there was no file
	data   []byte
	most   Size
}

// ReadWhole returns a file once nobody is writing it, and nil if it is missing.
func ReadWhole(path string, most Size) ([]byte, error) {
	s, err := editor{Edit: Edit{Path: path, Most: most}, wait: lockWait}.snapshot()
	s.close()
	return s.data, err
}

// snapshot waits for a writer to finish, because half a file can parse. The caller closes the snapshot.
func (e editor) snapshot() (s snapshot, err error) {
	path := e.Path
	s.path, s.most = path, e.Most
	if s.target, err = FollowLinks(path); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		s.info = info
		s.data, err = ReadAny(path, e.Most, PipeWait)
		return s, err
	}
	if err := Recover(path); err != nil {
		return s, err
	}
	if s.file, err = os.Open(path); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	if s.info, err = s.file.Stat(); err == nil {
		s.data, err = s.readWhole(e.wait)
	}
	if err != nil {
		s.close()
	}
	return s, err
}

func (s snapshot) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing was written
	}
}

func (s snapshot) read() ([]byte, error) {
	return readAll(s.path, io.NewSectionReader(s.file, 0, math.MaxInt64), s.most)
}

// readWhole returns what the inode holds once nobody is writing it.
func (s snapshot) readWhole(wait time.Duration) ([]byte, error) {
	for deadline := time.Now().Add(wait); ; time.Sleep(writerPoll) {
		switch takeLease(s.file) {
		case noWriter:
			defer dropLease(s.file)
			return s.read()
		case unknownWriters:
			if data, settled, err := s.readSettled(); settled || err != nil {
				return data, err
			}
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("%s: %w", s.path, errStillWritten)
		}
	}
}

// readSettled reads the inode, and reports whether it then stayed so until its last write was settleTime old.
func (s snapshot) readSettled() (data []byte, settled bool, err error) {
	if s.data, err = s.read(); err != nil {
		return nil, false, err
	}
	before, err := s.file.Stat()
	if err != nil {
		return nil, false, err
	}
	settle(before)
	after, err := s.file.Stat()
	return s.data, err == nil && after.ModTime().Equal(before.ModTime()) && !s.rewritten(), err
}

// settle waits until a file's last write is settleTime old.
func settle(info fs.FileInfo) {
	time.Sleep(min(settleTime, settleTime-time.Since(info.ModTime())))
}

// inPlace reports whether the path still leads to the same inode, or still to none.
func (s snapshot) inPlace() bool {
	target, _ := FollowLinks(s.path)
	info, err := os.Stat(s.path)
	if s.info == nil {
		return target == s.target && err != nil
	}
	return target == s.target && err == nil && os.SameFile(info, s.info)
}

func (s snapshot) rewritten() bool {
	data, err := s.read()
	return err != nil || !bytes.Equal(data, s.data)
}

// touched reports whether someone has written to the inode, or has it open to do so.
func (s snapshot) touched() bool {
	defer dropLease(s.file)
	return takeLease(s.file) == someWriter || s.rewritten()
}

// stale reports whether the file is no longer as it was. A pipe cannot be read twice, and never is.
func (s snapshot) stale() bool {
	if s.info == nil {
		return !s.inPlace()
	}
	return s.info.Mode().IsRegular() && (!s.inPlace() || s.rewritten())
}

func (s snapshot) overtaken() error { return fmt.Errorf("%s: %w", s.path, errOvertaken) }
