package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kguard/packaging"
)

var daemon = packaging.Daemon{Program: "/opt/my tools/kguard"}

// fakeLaunchctl keeps an agent loaded for one more question after a bootout,
// and will not load it twice.
const fakeLaunchctl = `
read -r state <"$HOME/state"
case "$1 $2 $state" in
print*daemon\ leaving) echo gone >"$HOME/state" ;;
print*daemon\ gone) exit 113 ;;
bootout*gone) exit 3 ;;
bootout*) echo leaving >"$HOME/state"; exit 36 ;;
bootstrap*gone) test -f "$3" && echo loaded >"$HOME/state" ;;
bootstrap*) exit 5 ;;
esac`

// onMac returns the service of a new home, where the script is all there is on PATH.
func onMac(t *testing.T, script string) (s *Service, home string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	write(t, home+"/state", "gone\n")
	write(t, home+"/launchctl", "#!/bin/sh\necho \"$*\" >>\"$HOME/calls\"\n"+script)
	s, err := For("darwin")
	if err != nil {
		t.Fatal(err)
	}
	return s, home
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || !strings.Contains(string(got), want) {
		t.Fatalf("%s: %v\n%s\nwant in it:\n%s", path, err, got, want)
	}
}

func absent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !os.IsNotExist(err) {
		t.Fatalf("%s should not exist: %v", path, err)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func TestLaunchdAgent(t *testing.T) {
	s, home := onMac(t, fakeLaunchctl)
	plist := filepath.Join(home, "Library/LaunchAgents/kguard.daemon.plist")
	for _, program := range []string{"/old/kguard", "/new/kguard"} {
		if err := s.Install(t.Context(), packaging.Daemon{Program: program}); err != nil {
			t.Fatal(err)
		}
		holds(t, plist, program)
		holds(t, home+"/state", "loaded")
	}
	holds(t, home+"/calls", fmt.Sprintf("enable gui/%d/kguard.daemon\nbootstrap gui/%[1]d %s\n", os.Getuid(), plist))

	for _, want := range []bool{true, false} {
		if found, err := s.Uninstall(t.Context()); found != want || err != nil {
			t.Fatalf("got %t, %v, want %t", found, err, want)
		}
		holds(t, home+"/state", "gone")
		absent(t, plist)
	}
}

func TestLaunchdWithoutALoginSession(t *testing.T) {
	s, _ := onMac(t, "echo 'Could not find domain' >&2; exit 112")
	err := s.Install(t.Context(), daemon)
	says(t, err, "Could not find domain")
	says(t, err, "yourself: '/opt/my tools/kguard' daemon")
	absent(t, s.Path)
}

func TestAnAgentThatWillNotStopKeepsItsPlist(t *testing.T) {
	s, home := onMac(t, fakeLaunchctl)
	if err := s.Install(t.Context(), daemon); err != nil {
		t.Fatal(err)
	}
	write(t, home+"/launchctl", "#!/bin/sh\n[ $1 = print ] || { echo 'not permitted' >&2; exit 1; }")
	_, err := s.Uninstall(t.Context())
	says(t, err, "not permitted")
	holds(t, s.Path, daemon.Program)
}

func TestACommandThatHangsIsEnded(t *testing.T) {
	s, _ := onMac(t, "exec /bin/sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	says(t, s.Install(ctx, daemon), "timed out")
	absent(t, s.Path)
}
