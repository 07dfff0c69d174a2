package safefile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

// Write replaces in one step a file that people share, and keeps its mode and, if it can, its owner.
func Write(target string, data []byte) error {
	old, err := os.Stat(target)
	if err == nil && isReadOnly(target, old) {
		return errors.New("it is read-only")
	}
	next, err := newVersion(target, 0o644)
	if err != nil {
		return err
	}
	defer func() { _ = next.Cleanup() }()
	_ = keepOwner(next, old) // only root may, and a team-mate may still edit a shared file
	if _, err := next.Write(data); err != nil {
		return err
	}
	return next.CloseAtomicallyReplace()
}

// newVersion has target's mode, or this one if there is no such file.
// It lies beside target, so that credentials never pass through the system's temporary directory.
func newVersion(target string, mode os.FileMode) (*renameio.PendingFile, error) {
	return renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(mode), renameio.WithExistingPermissions())
}

func keepOwner(next *renameio.PendingFile, old os.FileInfo) error {
	if old == nil {
		return nil
	}
	owner := old.Sys().(*syscall.Stat_t)
	return next.Chown(int(owner.Uid), int(owner.Gid))
}

// WritePrivate replaces in one step a file that is the user's alone, and makes its directory.
func WritePrivate(path string, data []byte) error { return writeOwn(path, data, 0o600) }

// WriteProgram is WritePrivate for a script.
func WriteProgram(path string, data []byte) error { return writeOwn(path, data, 0o700) }

func writeOwn(path string, data []byte, mode os.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, mode, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode))
}

// WritePassing is WritePrivate with no wait for the disk, for a file that is of no use after a crash.
// It is dated modified, unless that is zero.
func WritePassing(path string, data []byte, modified time.Time) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = cmp.Or(err, f.Close(), os.Chtimes(f.Name(), modified, modified)); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // or else it expires
	}
	return err
}

// Expire removes the files in dir that match pattern and have not been written for maxAge.
func Expire(dir, pattern string, maxAge time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if matches, _ := filepath.Match(pattern, entry.Name()); !matches {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // the next call tries again
		}
	}
}
