// Package service owns the daemon's place under systemd or launchd. It decides
// what the daemon inherits from the user's shell, and starts and stops it.
package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"kguard/internal/escape"
	"kguard/internal/store/safefile"
	"kguard/packaging"
)

// deadline leaves room for the 20 seconds that the daemon is given to stop.
const deadline = 45 * time.Second

// A supervisor is systemd or launchd.
type supervisor interface {
	render(packaging.Daemon) ([]byte, error)
	// ping fails if the user's own instance does not answer.
	ping(context.Context) error
	// start enables the service, and replaces a daemon that it already runs.
	start(context.Context) error
	// remove stops and disables the service, and then deletes its files.
	remove(context.Context) error
	deleteFiles() error
}

// A Service is the daemon of one user.
type Service struct {
	// Path is the unit or the plist.
	Path string
	// LogCommand shows the daemon's output.
	LogCommand string

	name        string
	stopCommand string
	supervisor  supervisor
}

// For returns the user's service on an operating system, named as in GOOS.
func For(system string) (*Service, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	if home, err = filepath.Abs(home); err != nil {
		return nil, err
	}
	if system == "darwin" {
		return underLaunchd(home), nil
	}
	return underSystemd(home), nil
}

// Install writes the service, enables it and starts it anew. If no supervisor
// answers, it writes nothing.
func (s *Service) Install(ctx context.Context, d packaging.Daemon) error {
	content, err := s.supervisor.render(d)
	if err != nil {
		return err
	}
	// A link is the work of a dotfiles tool, or the user's way to mask the unit.
	if info, err := os.Lstat(s.Path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file, so it is left alone; remove it first", s.Path)
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	if err := s.supervisor.ping(ctx); err != nil {
		return fmt.Errorf("%s does not answer, so nothing was installed (%w); try again from a login session, or run the daemon yourself: %s",
			s.name, err, escape.Command(d.Program, "daemon"))
	}
	if err := safefile.WritePrivate(s.Path, content); err != nil {
		return err
	}
	if err := s.supervisor.start(ctx); err != nil {
		return fmt.Errorf("wrote %s, but the daemon did not start: %w", s.Path, err)
	}
	return nil
}

// Uninstall stops, disables and removes the service, and reports whether there was one.
func (s *Service) Uninstall(ctx context.Context) (found bool, err error) {
	if _, err := os.Lstat(s.Path); err != nil {
		return false, unlessMissing(err)
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	silence := s.supervisor.ping(ctx)
	if silence == nil {
		return true, s.supervisor.remove(ctx)
	}
	if err := s.supervisor.deleteFiles(); err != nil {
		return true, err
	}
	return true, fmt.Errorf("removed %s, but %s does not answer (%w); if the daemon still runs, stop it from a login session: %s",
		s.Path, s.name, silence, s.stopCommand)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
