package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolation gives a process a network and mounts of its own. Anyone but root
// needs a user namespace for that.
func isolation() (*syscall.SysProcAttr, error) {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
	if os.Geteuid() != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attr, nil
}

// detached keeps a process off the developer's terminal, and sends it the
// signal if the tests die first.
func detached(orphaned syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: orphaned}
}

// furnishNamespace brings loopback up and sends every lookup to the lab's DNS.
func furnishNamespace(dir string) error {
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bringing loopback up: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	if err := cover(dir, "/etc/resolv.conf", "nameserver 127.0.0.1\n"); err != nil {
		return err
	}
	// The host's file may name a resolver that is reached by a Unix socket.
	err := cover(dir, "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func cover(dir, path, content string) error {
	ours := filepath.Join(dir, path)
	if err := writeFile(ours, content); err != nil {
		return err
	}
	if err := unix.Mount(ours, path, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("mounting over %s: %w", path, err)
	}
	return nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
