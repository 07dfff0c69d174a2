package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// takeLease asks for a read lease, which Linux grants only while nobody has the file open for writing.
// Until it is dropped, whoever opens the file for writing waits. The SIGIO that announces them is ignored by Go.
func takeLease(f *os.File) writers {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		return noWriter
	}
	var mount unix.Statfs_t
	if !errors.Is(err, unix.EAGAIN) || unix.Fstatfs(int(f.Fd()), &mount) != nil {
		return unknownWriters
	}
	switch uint32(mount.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return unknownWriters // these also say EAGAIN when the server has delegated nothing
	}
	return someWriter
}

// takeWriteLease makes all who open the file wait, readers too. Linux grants it only while nobody else has the file open.
func takeWriteLease(f *os.File) {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_WRLCK) // the caller also checks what it has written
}

// leaseWanted reports whether a writer is waiting for a lease that was granted.
func leaseWanted(f *os.File) bool {
	kind, err := unix.FcntlInt(f.Fd(), unix.F_GETLEASE, 0)
	return err == nil && kind == unix.F_UNLCK
}

func dropLease(f *os.File) {
	_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // fails only if there is none
}
