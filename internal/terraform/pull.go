package terraform

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kguard/internal/process"
	"kguard/internal/safefile"
)

// Pulling is the variable that tells a plugin that it runs under kguard's own
// state pull, as it does for a kubernetes backend, and must not pull again. Its
// value is the API path of the state's Secret, or "-".
const Pulling = "KGUARD_PULLING"

// Pull reads the root's state with `state pull`, for at most timeout.
func (r *Root) Pull(ctx context.Context, binary string, timeout time.Duration) (State, error) {
	if r.Backend != r.found.Backend || !maps.Equal(r.Location, r.found.Location) {
		return State{}, fmt.Errorf("cannot read the state of %s: init has changed its backend since this run began", r.Home)
	}
	state, err := inScratch(ctx, timeout, func(ctx context.Context, scratch *scratch) (State, error) {
		return r.pullOwn(ctx, binary, scratch)
	})
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		err = fmt.Errorf("%w; run that there to see why", err)
	}
	if err != nil {
		return State{}, fmt.Errorf("cannot read the state of %s with %s state pull: %w", r.Home, filepath.Base(binary), err)
	}
	return state, nil
}

func (r *Root) pullOwn(ctx context.Context, binary string, scratch *scratch) (State, error) {
	from := *r
	if backend, needed := r.backend.asDefault(r.Workspace); needed {
		dataDir, err := scratch.dataDirLike(r.dataDir, backend)
		if err != nil {
			return State{}, err
		}
		from.Workspace, from.Env = "default", slices.Concat(r.Env, []string{"TF_DATA_DIR=" + dataDir, "TF_WORKSPACE=default"})
	} else if r.Workspace != r.found.Workspace {
		from.Env = slices.Concat(r.Env, []string{"TF_WORKSPACE=" + r.Workspace})
	}
	if !r.loadsWithVariables() {
		return from.pull(ctx, binary, nil)
	}
	options := r.variableOptions()
	state, err := from.pull(ctx, binary, options)
	// Few roots need a plan's variables to load, and they can be secret, so they are written out only then.
	if _, ran := errors.AsType[*exec.ExitError](err); ran && ctx.Err() == nil {
		if file, ok := r.planVariables(scratch); ok {
			return from.pull(ctx, binary, append(options, "-var-file="+file))
		}
	}
	return state, err
}

// pull runs `state pull` with these options, which give variables.
func (r *Root) pull(ctx context.Context, binary string, options []string) (State, error) {
	// On S3 and others, pulling a workspace that does not exist creates it.
	if r.Workspace != "default" && r.Backend != "local" {
		args := []string{"workspace", "list"}
		if r.IsTofu() { // Terraform's needs no variables, and takes none
			args = append(args, options...)
		}
		list, err := r.output(ctx, maxRecord, binary, args...)
		if err != nil {
			return State{}, err
		}
		if !slices.Contains(strings.Fields(string(list)), r.Workspace) {
			return State{}, nil
		}
	}
	var state State
	err := r.stream(ctx, binary, append([]string{"state", "pull"}, options...), func(printed io.Reader) (err error) {
		out := bufio.NewReader(printed)
		// Where there is no state yet, it prints nothing or an empty line.
		if start, _ := out.Peek(3); len(start) == 3 || strings.TrimSpace(string(start)) != "" {
			state, err = ParseState(out, r.Wanted...)
		}
		return err
	})
	return state, err
}

// output returns what a command prints, up to a size.
func (r *Root) output(ctx context.Context, most safefile.Size, binary string, args ...string) (out []byte, err error) {
	err = r.stream(ctx, binary, args, func(printed io.Reader) (err error) {
		out, err = io.ReadAll(safefile.Reader(printed, most))
		return err
	})
	return out, err
}

// stream gives a command's output to read. The command's own failure counts
// first, unless it goes on printing after read has given up, and so is killed.
func (r *Root) stream(ctx context.Context, binary string, args []string, read func(io.Reader) error) error {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	cmd := r.command(ctx, binary, args...)
	reader, writer := io.Pipe()
	cmd.Stdout = writer
	ran := make(chan error, 1)
	go func() {
		ran <- runGroup(cmd)
		writer.Close()
	}()
	err := read(reader)
	if err != nil {
		err = fmt.Errorf("what it printed %w", err)
	}
	if _, end := io.CopyN(io.Discard, reader, int64(maxRecord)); end != nil {
		return cmp.Or(<-ran, err)
	}
	kill()
	reader.Close()
	<-ran
	return err
}

// runGroup runs a command that leads a process group, which does not outlive this process.
func runGroup(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	defer process.IfKilled(`kill -KILL "-$1"`, strconv.Itoa(cmd.Process.Pid))()
	return cmd.Wait()
}

// within is the context for a command, which a signal would not reach in its own session.
// A signal ends the command, and then this process: the user has not asked to go on without it.
func within(ctx context.Context, timeout time.Duration) (context.Context, func()) {
	signals := process.CatchSignals()
	ctx, stop := signal.NotifyContext(ctx, process.Ending()...)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	return ctx, func() {
		cancel()
		stop()
		if signals.Release(); len(signals) > 0 {
			process.Raise(<-signals)
		}
	}
}

// command can ask nothing and prints nothing: its stderr could quote a secret.
func (r *Root) command(ctx context.Context, binary string, args ...string) *exec.Cmd {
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
