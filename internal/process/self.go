package process

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// versioned matches a directory that an upgrade replaces: Homebrew's Cellar, the
// Nix store, and the installs of asdf and mise.
const versioned = `/v?\d+\.\d+[^/]*/|/nix/store/|-v?\d+\.\d+[^/]*/`

// Self returns a way to run this program that still works after an upgrade: the
// link on PATH rather than the file behind it. lasts is false if there is none.
func Self() (path string, lasts bool, err error) {
	exe, err := os.Executable()
	if err != nil {
		return "", false, err
	}
	if regexp.MustCompile(`/go-build\d+/b\d+/exe/|/go-build/[0-9a-f]{2}/`).MatchString(exe) {
		return "", false, errors.New("this kguard is a temporary build of go run; install it first")
	}
	self, err := os.Stat(exe)
	if err != nil {
		return "", false, err
	}
	onPath, _ := exec.LookPath("kguard")
	invoked, _ := exec.LookPath(os.Args[0])
	if !strings.Contains(filepath.Base(invoked), "kguard") {
		invoked, _ = os.Readlink(invoked) // a shim acts as kguard only under kguard's own name
	}
	for _, candidate := range []string{onPath, invoked, exe} {
		if info, err := os.Stat(candidate); err == nil && os.SameFile(info, self) {
			if abs, err := filepath.Abs(candidate); err == nil && !regexp.MustCompile(versioned).MatchString(abs) {
				return abs, true, nil
			}
		}
	}
	if onPath != "" {
		// A version manager keeps PATH, or its shim there, up to date.
		return "kguard", true, nil
	}
	return exe, false, nil
}
