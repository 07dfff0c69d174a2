//go:build !linux

package lab

import (
	"errors"
	"syscall"
)

var errNeedsLinux = errors.New("the lab needs Linux, for its network namespace")

func isolation() (*syscall.SysProcAttr, error) { return nil, errNeedsLinux }

func detached(syscall.Signal) *syscall.SysProcAttr { return nil }

func furnishNamespace(string) error { return errNeedsLinux }
