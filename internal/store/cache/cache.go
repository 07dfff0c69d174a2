// Package cache owns the private files that only save time. Any of them may be
// missing or damaged, and none is believed unless only its user could have written it.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"kguard/internal/store/safefile"
)

// Dir is one kind of entry.
type Dir struct {
	path     string
	lifetime time.Duration
}

// Open returns the directory of a kind whose entries are of no use after lifetime.
func Open(kind string, lifetime time.Duration) Dir {
	base := os.Getenv("XDG_RUNTIME_DIR")
	if !filepath.IsAbs(base) {
		var err error
		if base, err = os.UserCacheDir(); err != nil {
			base = os.DevNull // holds no entries and takes none
		}
	}
	return Dir{path: filepath.Join(base, "kguard", kind), lifetime: lifetime}
}

// Key names the entry for a value, and gives nothing of that value away.
func Key[T any](value T) string {
	data, _ := json.Marshal(value) // keys are plain data
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// isOwn reports whether a file is the user's, and gives others none of the rights in mask.
func isOwn(info fs.FileInfo, mask fs.FileMode) bool {
	owner, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(owner.Uid) == os.Geteuid() && info.Mode()&mask == 0
}

func (d Dir) trusted() bool {
	for _, dir := range []string{filepath.Dir(d.path), d.path} {
		if info, err := os.Stat(dir); err != nil || !isOwn(info, 0o022) {
			return false
		}
	}
	return true
}

func (d Dir) prepare() bool { return os.MkdirAll(d.path, 0o700) == nil && d.trusted() }

func (d Dir) readFile(name string) []byte {
	f, err := os.OpenFile(filepath.Join(d.path, name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || !isOwn(info, 0o077) {
		return nil
	}
	data := make([]byte, info.Size())
	n, _ := f.ReadAt(data, 0) // a short read fails the checksum
	return data[:n]
}

func checksum(key string, data []byte) []byte {
	return fmt.Appendf(nil, "%08x\n", crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, data))
}

// Read returns an entry, or nil if there is none that is whole and private.
func (d Dir) Read(key string) []byte {
	if !d.trusted() {
		return nil
	}
	file := d.readFile(key)
	if _, data, _ := bytes.Cut(file, []byte("\n")); bytes.HasPrefix(file, checksum(key, data)) {
		return data
	}
	return nil
}

// Younger reports whether there is an entry that was written less than that long ago.
func (d Dir) Younger(key string, than time.Duration) bool {
	info, err := os.Lstat(filepath.Join(d.path, key))
	if err != nil {
		return false
	}
	age := time.Since(info.ModTime())
	return age >= 0 && age < than && isOwn(info, 0o077) && d.trusted()
}

// Remove removes an entry, if there is one.
func (d Dir) Remove(key string) { _ = os.Remove(filepath.Join(d.path, key)) }

// Write replaces an entry and drops its marks, if it can. It does not sync, since
// the checksum shows what a crash has lost.
func (d Dir) Write(key string, data []byte) {
	if !d.prepare() {
		return
	}
	safefile.Expire(d.path, "*", d.lifetime)
	d.removeUnfinished()
	path := filepath.Join(d.path, key)
	_ = os.Remove(path + ".marks")
	_ = safefile.WritePassing(path, append(checksum(key, data), data...), time.Time{}) // it only saves time
}

// removeUnfinished removes what a killed writer left.
func (d Dir) removeUnfinished() {
	if d.trusted() {
		safefile.Expire(d.path, ".*", time.Minute)
	}
}

// Mark notes that an entry was given to who. first is false if it was before,
// or if that cannot be noted.
func (d Dir) Mark(key, who string) (first bool) {
	line := []byte("\n" + who + "\n")
	if !d.trusted() || bytes.Contains(d.readFile(key+".marks"), line) {
		return false
	}
	f, err := os.OpenFile(filepath.Join(d.path, key+".marks"), os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return false
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !isOwn(info, 0o077) {
		return false
	}
	_, err = f.Write(line)
	return err == nil
}
