package terraform

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Pulling is the variable that tells a plugin that it runs under kguard's own
// state pull, as it does for a kubernetes backend, and must not pull again. Its
// value is the API path of the state's Secret, or "-".
const Pulling = "KGUARD_PULLING"

// Pull reads the root's state with `state pull`, for at most limit.
func (r *Root) Pull(ctx context.Context, binary string, limit time.Duration) (State, error) {
	ctx, cancel := within(ctx, limit)
	defer cancel()

	state, err := r.pull(ctx, binary)
	if err == nil {
		return state, nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s (the setting pull_timeout)", limit)
	} else if _, ran := errors.AsType[*exec.ExitError](err); ran {
		err = fmt.Errorf("%w; run that there to see why", err)
	}
	return State{}, fmt.Errorf("cannot read the state of %s with %s state pull: %w", r.Home, filepath.Base(binary), err)
}

func (r *Root) pull(ctx context.Context, binary string) (State, error) {
	// On S3 and others, pulling a workspace that does not exist creates it.
	if r.Workspace != "default" && r.Backend != "local" {
		list, err := r.command(ctx, binary, "workspace", "list").Output()
		if err != nil {
			return State{}, err
		}
		if !slices.Contains(strings.Fields(string(list)), r.Workspace) {
			return State{}, nil
		}
	}
	cmd := r.command(ctx, binary, "state", "pull")
	reader, writer := io.Pipe()
	cmd.Stdout = writer
	ran := make(chan error, 1)
	go func() {
		ran <- cmd.Run()
		writer.Close()
	}()
	var state State
	var parseErr error
	out := bufio.NewReader(reader)
	// Where there is no state yet, it prints nothing or an empty line.
	if start, _ := out.Peek(3); len(start) == 3 || strings.TrimSpace(string(start)) != "" {
		if state, parseErr = ParseState(out); parseErr != nil {
			parseErr = fmt.Errorf("what it printed %w", parseErr)
		}
	}
	_, _ = io.Copy(io.Discard, out) // a pipe gives no error
	return state, cmp.Or(<-ran, parseErr)
}

// within is the context for a command, which a signal would not reach in its own session.
func within(ctx context.Context, limit time.Duration) (context.Context, func()) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithTimeout(ctx, limit)
	return ctx, func() {
		cancel()
		stop()
	}
}

// command can ask nothing and prints nothing: its stderr could quote a secret.
func (r *Root) command(ctx context.Context, binary string, args ...string) *exec.Cmd {
	if r.Run != nil && r.IsTofu() {
		// OpenTofu's backend and its encryption can use variables.
		for _, o := range r.Run.options {
			if o.name == "var" || o.name == "var-file" {
				args = append(args, "-"+o.name+"="+o.value)
			}
		}
	}
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = r.Dir
	cmd.Env = slices.DeleteFunc(slices.Clone(r.Env), func(v string) bool {
		return strings.HasPrefix(v, "TF_CLI_ARGS") || strings.HasPrefix(v, "TF_LOG")
	})
	cmd.Env = append(cmd.Env, "TF_INPUT=0", "CHECKPOINT_DISABLE=1", Pulling+"="+cmp.Or(r.stateSecret(), "-"))
	// A session of its own has no terminal to prompt on, and ends as one.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}
