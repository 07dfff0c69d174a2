package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"kguard/internal/store/safefile"
)

const lockWait = 10 * time.Second

// editFile replaces a file of pins or settings with what change makes of it, unless that is nil. A missing file is empty.
func editFile(path string, change func(data []byte) ([]byte, error)) (changed bool, err error) {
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
	// Each write replaces the file, and a lock file would litter the repository.
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	unlock, err := safefile.Lock(ctx, filepath.Dir(target))
	if err != nil {
		return false, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer unlock()
	data, err := safefile.ReadFile(path, maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	data, err = change(data)
	if data == nil || err != nil {
		return false, err
	}
	if err := safefile.Write(target, data); err != nil {
		return false, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return true, nil
}
