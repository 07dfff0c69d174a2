package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// hasWriter reports whether anyone has f open for writing, if that can be known.
// Linux grants a read lease only while nobody has.
func hasWriter(f *os.File) (writing, known bool) {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // fails only if there is none
		return false, true
	}
	var mount unix.Statfs_t
	if !errors.Is(err, unix.EAGAIN) || unix.Fstatfs(int(f.Fd()), &mount) != nil {
		return false, false
	}
	switch uint32(mount.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false, false // these also say EAGAIN when the server has delegated nothing
	}
	return true, true
}
