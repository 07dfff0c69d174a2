package terraform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kguard/internal/caller"
	"kguard/internal/terraform/eval"
)

// planDeadline only ends a plan that hangs. The run's own would take as long.
const planDeadline = time.Hour

// PreflightDir is the variable that tells a plugin that it runs under a preflight, and where to leave a refusal.
const PreflightDir = "KGUARD_PREFLIGHT"

// RefusalFile is that file's name.
const RefusalFile = "refusal.json"

// PlanError is the failure of a plan of kguard's own.
type PlanError struct {
	// Said is what Terraform said. That is for the user, and for no record.
	Said string
	// Refusal is what a plugin has left in RefusalFile.
	Refusal []byte
	err     error
}

func (e *PlanError) Error() string { return e.err.Error() }

// Preflight has Terraform plan these addresses as the root's run would, with no lock and no write.
// What the plan has not refreshed is left out of its prior state, since that proves nothing.
func (r *Root) Preflight(ctx context.Context, binary string, env, targets []string) (*Plan, error) {
	args := r.planOptions("var", "var-file", "state", "replace", "parallelism", "refresh-only")
	// A destroy looks for its objects with an ordinary plan. Its own has only the old values of managed
	// resources, and so would not show where that has looked. With no refresh, those are all that count.
	if r.Run != nil && r.Run.Destroys() && !r.Run.Refreshes() {
		args = append(args, "-refresh-only")
	}
	targeted := slices.Clone(args)
	for _, address := range targets {
		targeted = append(targeted, "-target="+address)
	}
	plan, err := r.plan(ctx, binary, env, targeted)
	// A pending move or import makes it reject targets.
	if failure, ok := errors.AsType[*PlanError](err); ok && failure.Refusal == nil && strings.Contains(strings.ToLower(failure.Said), "target") {
		return r.plan(ctx, binary, env, args)
	}
	if err != nil {
		return nil, err
	}
	plan.prior.instances = slices.DeleteFunc(plan.prior.instances, func(i instance) bool {
		isTarget := func(target string) bool { return i.is(target) || eval.BlockOf(i.resource) == target }
		return (i.data || i.kind == awsCluster) && !slices.ContainsFunc(targets, isTarget)
	})
	return plan, nil
}

// OwnPlan has Terraform make the plan that the root's run will make.
func (r *Root) OwnPlan(ctx context.Context, binary string, env []string) (*Plan, error) {
	args := r.planOptions(
		"var", "var-file", "state", "replace", "parallelism", "refresh-only",
		"target", "exclude", "target-file", "exclude-file", "refresh",
	)
	if r.Run.Destroys() {
		args = append(args, "-destroy")
	}
	return r.plan(ctx, binary, env, args)
}

// planOptions returns those of the run's options that have these names, and the one that the command refresh stands for.
func (r *Root) planOptions(names ...string) (args []string) {
	if r.Run == nil {
		for _, v := range r.Vars {
			if v.File {
				args = append(args, "-var-file="+v.Value)
			} else {
				args = append(args, "-var="+v.Value)
			}
		}
		return args
	}
	if r.Run.Command == "refresh" {
		args = append(args, "-refresh-only")
	}
	for _, o := range r.Run.Options {
		if slices.Contains(names, o.Name) {
			args = append(args, o.String())
		}
	}
	return args
}

func (r *Root) plan(ctx context.Context, binary string, env, args []string) (*Plan, error) {
	if err := r.checkVarFiles(); err != nil {
		return nil, err
	}
	defer r.rewindVarFiles()
	ctx, end := within(ctx, planDeadline)
	defer end() // last, since a signal that has come then ends the process
	var s scratch
	defer s.remove()
	dir, err := s.subdir("plan")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "plan")
	call := r.call(binary, slices.Concat([]string{"plan", "-input=false", "-lock=false", "-no-color", "-out=" + file}, args))
	call.Env = slices.Concat(call.Env, env, []string{PreflightDir + "=" + dir})
	err = call.Run(ctx, func(printed io.Reader) error {
		_, err := io.Copy(io.Discard, printed)
		return err
	})
	refusal, _ := os.ReadFile(filepath.Join(dir, RefusalFile)) // there seldom is one
	if err == nil && refusal == nil {
		return r.ReadPlan(ctx, file, func(bool) string { return binary })
	}
	failure := &PlanError{Refusal: refusal, err: fmt.Errorf("%s plan failed", filepath.Base(binary))}
	if ctx.Err() != nil {
		failure.err = fmt.Errorf("%s plan has given no answer in time", filepath.Base(binary))
	} else if failed, ok := errors.AsType[*CallError](err); ok {
		failure.Said = failed.Stderr
	}
	return nil, failure
}

// checkVarFiles fails for a file of variables that a plan would drain, so that the run would go on with defaults.
func (r *Root) checkVarFiles() error {
	for _, o := range r.options().Vars {
		if info, err := os.Stat(r.path(o.Value)); o.File && err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
			return fmt.Errorf("the variables in %s can be read only once; put them in a file", o.Value)
		}
	}
	return nil
}

// descriptors returns those of the run's own through which it is given variables.
func (r *Root) descriptors() (all []int) {
	for _, o := range r.options().Vars {
		var fd int
		if _, err := fmt.Sscan(strings.Replace(filepath.Base(o.Value), "stdin", "0", 1), &fd); o.File && eval.IsDescriptor(o.Value) && err == nil {
			all = append(all, fd)
		}
	}
	return all
}

// KeepVarFiles puts a file with no name in the place of each pipe through which this process, which
// is to become the run, is given variables. A preflight and the run can then both read them.
func (r *Root) KeepVarFiles() error {
	for _, fd := range r.descriptors() {
		pipe := fmt.Sprint("/dev/fd/", fd)
		if info, err := os.Stat(pipe); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
			continue
		}
		if err := keepAs(fd, pipe); err != nil {
			return fmt.Errorf("cannot keep the variables of %s: %w", pipe, err)
		}
	}
	return nil
}

func keepAs(fd int, pipe string) error {
	kept, err := os.CreateTemp("", "kguard-")
	if err != nil {
		return err
	}
	defer kept.Close()
	if err := os.Remove(kept.Name()); err != nil {
		return err
	}
	variables, err := os.ReadFile(pipe)
	if err != nil {
		return err
	}
	_, err = kept.WriteAt(variables, 0)
	return errors.Join(err, unix.Dup2(int(kept.Fd()), fd))
}

// rewindVarFiles is for macOS, where all who open a descriptor's file share one position.
func (r *Root) rewindVarFiles() {
	for _, fd := range r.descriptors() {
		_, _ = syscall.Seek(fd, 0, io.SeekStart) // a terminal has no position
	}
}

// CreatesOnlyClusters reports whether -target keeps the run to clusters, as the remedy for one that is not created yet does.
func (r *Root) CreatesOnlyClusters() bool {
	return r.Run.Option("target") != "" && !r.Run.Destroys() && !slices.ContainsFunc(r.Run.Options, func(o caller.Option) bool {
		return o.Name == "target-file" || o.Name == "target" && !IsCluster(typeOf(o.Value))
	})
}
