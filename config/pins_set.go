package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

const (
	pinsLockWait = 10 * time.Second
	pinsLockPoll = 5 * time.Millisecond
)

// SetPins replaces the clusters pinned for a root and workspace (none clears them) in the file that lists
// the root, else in one in the root, and returns the file ("" if there was nothing to clear).
func SetPins(root, workspace string, clusters []string) (file string, err error) {
	if workspace == "" {
		return "", errors.New("a pin needs a workspace")
	}
	var distinct []string
	for _, pin := range clusters {
		if err := checkPin(pin); err != nil {
			return "", err
		}
		if !slices.Contains(distinct, pin) {
			distinct = append(distinct, pin)
		}
	}

	root = filepath.Clean(root)
	path := filepath.Join(root, pinsName)
	if f, err := findPins(root); err != nil {
		return "", err
	} else if f != nil {
		path = f.path
	} else if len(distinct) == 0 {
		return "", nil
	}
	changed, err := editPins(path, root, workspace, distinct)
	if err != nil || !changed && len(distinct) == 0 {
		return "", err
	}
	return path, nil
}

func editPins(path, root, workspace string, clusters []string) (changed bool, err error) {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		// To follow such a link would let a cloned repository choose where a file is made.
		if _, err := os.Readlink(path); err == nil {
			return false, fmt.Errorf("%s: a symlink to a file that does not exist", path)
		}
		target = path
	} else if err != nil {
		return false, err
	}
	lock, err := lockDir(filepath.Dir(target))
	if err != nil {
		return false, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer lock.Close()

	f, err := readPins(path)
	if err != nil {
		return false, err
	}
	f = cmp.Or(f, &pinsFile{yamlFile: yamlFile{path: path}})
	if slices.Equal(f.roots[root].pins[workspace], clusters) {
		return false, nil
	}
	data, err := f.with(root, workspace, clusters)
	if err != nil {
		return false, err
	}
	if err := replacePins(target, data); err != nil {
		return false, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return true, nil
}

// lockDir holds a lock until the result is closed. The file is replaced by each write and a lock file
// would litter the repository, so the lock is on the directory.
func lockDir(dir string) (*os.File, error) {
	d, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(pinsLockWait); ; time.Sleep(pinsLockPoll) {
		err := unix.Flock(int(d.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return d, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) || time.Now().After(deadline) {
			d.Close()
			return nil, err
		}
	}
}

func replacePins(target string, data []byte) error {
	old, err := os.Stat(target)
	// A rename would succeed all the same, and root may write anything.
	if err == nil && (old.Mode()&0o200 == 0 || unix.Access(target, unix.W_OK) != nil) {
		return errors.New("it is read-only")
	}
	next, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = next.Cleanup() }()

	if old != nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = next.Chown(int(owner.Uid), int(owner.Gid)) // only root may, and a team-mate may still edit a shared file
		}
	}
	if _, err := next.Write(data); err != nil {
		return err
	}
	return next.CloseAtomicallyReplace()
}
