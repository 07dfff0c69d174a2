package safefile

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Two writes within one tick of a file system's clock leave the same times.
const (
	tick       = 20 * time.Millisecond
	coarseTick = 2 * time.Second
)

// Stamp returns a text that changes whenever the file at path does, or "" if there
// is no such file. The change time is in it since no program can set that back.
func Stamp(path string) string {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil {
		return ""
	}
	return text(&s)
}

func text(s *unix.Stat_t) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", s.Dev, s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano())
}

// StampSince returns the stamp of a file that was read from began on. ok is false
// unless it stands for what was read, and any later change will show in it.
func StampSince(path string, began time.Time) (stamp string, ok bool) {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil {
		// It may have been there a moment ago.
		if dir := filepath.Dir(path); dir != path {
			_, ok = StampSince(dir, began)
		}
		return "", ok
	}
	margin := tick
	if s.Ctim.Nsec == 0 {
		margin = coarseTick
	}
	lasts := s.Mode&unix.S_IFMT == unix.S_IFREG || s.Mode&unix.S_IFMT == unix.S_IFDIR
	return text(&s), lasts && began.Sub(time.Unix(s.Ctim.Unix())) > margin
}

// ProgramStamp returns the stamp of kguard itself.
var ProgramStamp = sync.OnceValue(func() string {
	path, _ := os.Executable()
	return Stamp(path)
})
