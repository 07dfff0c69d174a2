package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// tempLifetime is longer than any edit, and ends a temporary file whose process ID has been used again.
const tempLifetime = 10 * time.Minute

func tempPrefix(target string) string { return "." + filepath.Base(target) + ".kguard-" }

// tempName is beside target, so that credentials never pass through the system's temporary directory.
func tempName(target string) string {
	name := fmt.Sprintf("%s%d-%d-%x", tempPrefix(target), os.Getpid(), time.Now().Unix(), rand.Uint64())
	return filepath.Join(filepath.Dir(target), name)
}

// removeStaleTemps removes the copies of target that a killed kguard left. What fails is tried at the next edit.
func removeStaleTemps(target string) {
	dir := filepath.Dir(target)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), tempPrefix(target))
		var pid, made int64
		var random uint64
		if _, err := fmt.Sscanf(rest, "%d-%d-%x\n", &pid, &made, &random); !ours || err != nil || pid <= 0 {
			continue
		}
		if errors.Is(syscall.Kill(int(pid), 0), syscall.ESRCH) || time.Since(time.Unix(made, 0)) > tempLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// writeTemp puts data on disk in a new file, with the mode and owner of like if there is one.
func writeTemp(name string, data []byte, like fs.FileInfo) (err error) {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()

	mode := fs.FileMode(0o600)
	if like != nil {
		mode = like.Mode().Perm()
		if owner, ok := like.Sys().(*syscall.Stat_t); ok {
			if err := f.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
				return fmt.Errorf("keeping its owner: %w", err)
			}
		}
	}
	if err := f.Chmod(mode); err != nil {
		return err
	}
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Sync()
}
