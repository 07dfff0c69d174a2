package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"kguard/internal/escape"
	"kguard/packaging"
)

// unitNotLoaded is systemctl's exit code for a unit that systemd does not know.
const unitNotLoaded = 5

type systemd struct{ path string }

func underSystemd(home string) *Service {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(home, ".config")
	}
	path := filepath.Join(dir, "systemd", "user", packaging.UnitName)
	return &Service{
		Path:        path,
		LogCommand:  escape.Command("journalctl", "--user", "--unit", packaging.UnitName),
		name:        "systemd",
		stopCommand: escape.Command("systemctl", "--user", "stop", packaging.UnitName),
		supervisor:  systemd{path},
	}
}

func systemctl(ctx context.Context, args ...string) error {
	return run(ctx, append([]string{"systemctl", "--user"}, args...)...)
}

func (systemd) render(d packaging.Daemon) ([]byte, error) { return d.Unit() }

func (systemd) ping(ctx context.Context) error { return systemctl(ctx, "show", "--property=Version") }

func (s systemd) start(ctx context.Context) error {
	// By path, since systemd does not search an XDG_CONFIG_HOME that only the
	// shell sets. Enabling also makes it read the file again.
	if err := systemctl(ctx, "enable", s.path); err != nil {
		return err
	}
	return systemctl(ctx, "restart", packaging.UnitName)
}

func (s systemd) remove(ctx context.Context) error {
	err := systemctl(ctx, "stop", packaging.UnitName)
	if err == nil {
		err = systemctl(ctx, "disable", packaging.UnitName)
	}
	if err != nil && !exitedWith(err, unitNotLoaded) {
		return err
	}
	if err := s.deleteFiles(); err != nil {
		return err
	}
	return systemctl(ctx, "daemon-reload")
}

// deleteFiles also deletes the link that enables the unit, which is still there
// if systemd could not be asked to.
func (s systemd) deleteFiles() error {
	link := filepath.Join(filepath.Dir(s.path), "default.target.wants", packaging.UnitName)
	return errors.Join(unlessMissing(os.Remove(link)), unlessMissing(os.Remove(s.path)))
}
