package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"kguard/internal/escape"
	"kguard/packaging"
)

// Exit codes of launchctl.
const (
	noSuchProcess = 3
	inProgress    = 36
	noSuchService = 113
)

type launchd struct{ path, log, domain, agent string }

func underLaunchd(home string) *Service {
	domain := fmt.Sprintf("gui/%d", os.Getuid())
	l := launchd{
		path:   filepath.Join(home, "Library", "LaunchAgents", packaging.AgentLabel+".plist"),
		log:    filepath.Join(home, "Library", "Logs", "kguard.log"),
		domain: domain,
		agent:  domain + "/" + packaging.AgentLabel,
	}
	return &Service{
		Path:        l.path,
		LogCommand:  escape.Command("tail", l.log),
		name:        "launchd",
		stopCommand: escape.Command("launchctl", "bootout", l.agent),
		supervisor:  l,
	}
}

func (l launchd) render(d packaging.Daemon) ([]byte, error) { return d.Plist(l.log) }

func (l launchd) ping(ctx context.Context) error { return run(ctx, "launchctl", "print", l.domain) }

func (l launchd) start(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Dir(l.log), 0o700); err != nil {
		return err
	}
	// launchd reads a plist only as it loads the agent.
	if err := l.unload(ctx); err != nil {
		return err
	}
	if err := run(ctx, "launchctl", "enable", l.agent); err != nil {
		return err
	}
	return run(ctx, "launchctl", "bootstrap", l.domain, l.path)
}

// remove needs no "launchctl disable": without its plist the agent is never
// loaded, and launchd would remember the ban for good.
func (l launchd) remove(ctx context.Context) error {
	if err := l.unload(ctx); err != nil {
		return err
	}
	return l.deleteFiles()
}

func (l launchd) deleteFiles() error { return os.Remove(l.path) }

// unload waits until the agent is gone, since bootout may return before that
// and bootstrap would then fail.
func (l launchd) unload(ctx context.Context) error {
	err := run(ctx, "launchctl", "bootout", l.agent)
	if err != nil && !exitedWith(err, noSuchProcess, inProgress, noSuchService) {
		return err
	}
	for {
		switch err := run(ctx, "launchctl", "print", l.agent); {
		case exitedWith(err, noSuchService):
			return nil
		case err != nil:
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
