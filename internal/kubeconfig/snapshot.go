package kubeconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// snapshot is a kubeconfig file as it was at one moment.
type snapshot struct {
	path   string      // as given
	target string      // behind any symlink
	info   fs.FileInfo // nil if there was no file
	data   []byte
}

func readSnapshot(path string) (s snapshot, err error) {
	s.path = path
	if s.target, err = followLinks(path); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if s.info, err = os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	s.data, err = os.ReadFile(path)
	return s, err
}

// followLinks is filepath.EvalSymlinks for a file that need not exist yet.
func followLinks(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	if target, err = os.Readlink(path); err != nil {
		return path, nil //nolint:nilerr // Not a link, so this is where the file will be.
	}
	if !filepath.IsAbs(target) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		target = filepath.Join(dir, target)
	}
	return followLinks(target)
}

// apply returns what the file should hold after change, or nil if it needs no write.
func (s snapshot) apply(change func(*Document) error) ([]byte, error) {
	d, err := newDocument(s.path, s.data)
	if err != nil {
		return nil, err
	}
	if err := change(d); err != nil {
		return nil, err
	}
	data, err := d.render()
	switch {
	case data == nil || s.info == nil:
		return data, err
	case !s.info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file, so it cannot be edited", s.path)
	case s.info.Mode()&0o200 == 0 || unix.Access(s.target, unix.W_OK) != nil:
		// A rename would succeed all the same, and root may write anything.
		return nil, fmt.Errorf("%s is read-only; make it writable and try again", s.path)
	}
	return data, nil
}

// settle waits until the snapshot's last write is settleTime old.
func (s snapshot) settle() {
	if s.info != nil {
		time.Sleep(min(settleTime, settleTime-time.Since(s.info.ModTime())))
	}
}

// checkCurrent fails with errOvertaken if the file is no longer as it was.
func (s snapshot) checkCurrent() error {
	if s.info != nil && !s.info.Mode().IsRegular() {
		return nil // a pipe cannot be read twice
	}
	now, err := readSnapshot(s.path)
	if err != nil {
		return err
	}
	if now.target != s.target || !bytes.Equal(now.data, s.data) {
		return fmt.Errorf("%s: %w", s.path, errOvertaken)
	}
	return nil
}

// replace puts data in the file's place in one step, with the same mode and owner.
func (s snapshot) replace(data []byte) error {
	mode := fs.FileMode(0o600)
	if s.info != nil {
		mode = s.info.Mode().Perm()
	}
	// The directory is given so that credentials never pass through the system's temporary one.
	next, err := renameio.NewPendingFile(s.target, renameio.WithTempDir(filepath.Dir(s.target)), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = next.Cleanup() }()

	if s.info != nil {
		if owner, ok := s.info.Sys().(*syscall.Stat_t); ok {
			if err := next.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
				return fmt.Errorf("keeping its owner: %w", err)
			}
		}
	}
	if _, err := next.Write(data); err != nil {
		return err
	}
	// A writer that takes no lock can still get in between the check and the rename.
	// Syncing first keeps that gap short.
	if err := next.Sync(); err != nil {
		return err
	}
	if err := s.checkCurrent(); errors.Is(err, errOvertaken) {
		return errOvertaken
	} else if err != nil {
		return err
	}
	return next.CloseAtomicallyReplace()
}
