package service

import (
	"os"
	"os/exec"
	"path/filepath"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

// Program is process.Self as an absolute path, since neither systemd nor launchd
// searches the user's PATH.
func Program() (path string, lasts bool, err error) {
	path, lasts, err = process.Self()
	if err != nil || filepath.IsAbs(path) {
		return path, lasts, err
	}
	if path, err = exec.LookPath(path); err != nil {
		return "", false, err
	}
	// A version manager's shim outlives an upgrade. This very file, which Self
	// declined to name, does not.
	exe, err := os.Executable()
	if err != nil {
		return "", false, err
	}
	return path, !safefile.Includes([]string{exe}, path), nil
}
