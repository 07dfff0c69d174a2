// Package stamp owns how kguard tells that a file has changed without reading it.
// A stamp covers the file's identity, its size and its times.
package stamp

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Of returns a text that changes whenever the file at path does, or "" if there
// is no such file. The change time is in it since no program can set that back.
func Of(path string) string {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil {
		return ""
	}
	return fmt.Sprintf("%x-%x-%x-%x-%x", s.Dev, s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano())
}
