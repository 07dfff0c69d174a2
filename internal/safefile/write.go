package safefile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write replaces in one step a file that people share, and keeps its mode and, if it can, its owner.
func Write(target string, data []byte) error {
	old, err := os.Stat(target)
	if err == nil && isReadOnly(target, old) {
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
