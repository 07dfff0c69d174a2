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
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/internal/store/safefile"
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
	if exists, err := r.hasState(ctx, binary, options); !exists {
		return State{Missing: true}, err
	}
	var state State
	err := r.stream(ctx, binary, append([]string{"state", "pull"}, options...), func(printed io.Reader) (err error) {
		out := bufio.NewReader(printed)
		// Where there is no state yet, it prints nothing or an empty line.
		if start, _ := out.Peek(3); len(start) == 3 || strings.TrimSpace(string(start)) != "" {
			state, err = ParseState(out)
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

// stream runs a command in the root, and gives its output to read.
func (r *Root) stream(ctx context.Context, binary string, args []string, read func(io.Reader) error) error {
	return r.call(binary, args).Run(ctx, read)
}

func (r *Root) call(binary string, args []string) Call {
	env := slices.Concat(r.Env, r.backend.withoutWrites(r.Env), []string{Pulling + "=" + cmp.Or(r.stateSecret(), "-")})
	return Call{Program: binary, Dir: r.Dir, Env: env, Args: args}
}
