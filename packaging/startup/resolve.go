package startup

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Resolve starts the user's shell, and returns what it says that a command's name stands for at its first prompt.
func Resolve(ctx context.Context, name string) (found string, asked bool) {
	shell := os.Getenv("SHELL")
	if !slices.Contains([]string{"bash", "zsh", "fish"}, filepath.Base(shell)) {
		return "", false
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	const mark = "kguard-asks:"
	cmd := exec.CommandContext(ctx, shell, "-ic", "echo "+mark+"; _kguard_shims && type "+name)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second // it must not take over the terminal
	out, _ := cmd.Output()                                                           // what it has printed tells
	_, found, asked = strings.Cut(string(out), mark)
	found = strings.Join(strings.Fields(found), " ")
	if found == "" {
		found = "kguard's lines are not run"
	}
	return found, asked
}
