package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"kguard/config"
	"kguard/internal/route"
	"kguard/internal/store/cache"
	"kguard/internal/terminal"
	"kguard/internal/terraform"
)

// States gives the states that are not in a plain file: a root's own, and the remote ones that it reads.
type States interface {
	own(ctx context.Context, root *terraform.Root, binary string) (terraform.State, error)
	remote(ctx context.Context, root *terraform.Root, remote route.Remote, binary string) (terraform.State, error)
}

// ErrNotPulled stands for a state that Recorded may not pull.
var ErrNotPulled = errors.New("no run has read this state yet; kguard status --pull does")

// Recorded runs no program. The rules then have what was last read.
type Recorded struct{}

func (Recorded) own(context.Context, *terraform.Root, string) (terraform.State, error) {
	return terraform.State{}, ErrNotPulled
}

func (Recorded) remote(context.Context, *terraform.Root, route.Remote, string) (terraform.State, error) {
	return terraform.State{}, ErrNotPulled
}

// pulled runs Terraform, once for each run and state.
type pulled struct {
	Setup
	run string
}

// Pulled returns the States that pulls.
func (e *Evidence) Pulled() States { return pulled{e.Setup, e.runID()} }

// Investigate lets the evidence pull states, and search clusters for their objects.
func (e *Evidence) Investigate() { e.States, e.Clusters = e.Pulled(), e.Searching() }

func (p pulled) own(ctx context.Context, root *terraform.Root, binary string) (terraform.State, error) {
	return p.once(ctx, root.ID, binary, func() (terraform.State, error) { return root.Pull(ctx, binary, p.Settings.PullTimeout) })
}

func (p pulled) remote(ctx context.Context, root *terraform.Root, remote route.Remote, binary string) (terraform.State, error) {
	return p.once(ctx, root.ID+"-"+cache.Key(remote)[:16], binary, func() (terraform.State, error) {
		return root.PullRemote(ctx, remote, binary, p.Settings.PullTimeout)
	})
}

func (p pulled) once(ctx context.Context, key, binary string, pull func() (terraform.State, error)) (terraform.State, error) {
	if _, err := exec.LookPath(binary); err != nil && binary == p.Settings.TerraformBinary {
		return terraform.State{}, fmt.Errorf("%s: %w", config.Source("terraform_binary"), err)
	}
	defer terminal.Start("reading state from its backend", 0).End()
	if p.run == "" {
		return pull()
	}
	return p.Store.PullOnce(ctx, p.run+"-"+key, p.Settings.PullTimeout, pull)
}

// Binary returns the program that reads a root's states and plans. tofu is set if only OpenTofu can.
func (e *Evidence) Binary(root *terraform.Root, tofu bool) string {
	if own := cmp.Or(root.Binary(), e.Settings.TerraformBinary); own != "" {
		return own
	}
	record, _ := e.Store.RecordOf(root)
	if _, err := exec.LookPath(record.Binary); err == nil && (!tofu || strings.Contains(filepath.Base(record.Binary), "tofu")) {
		return record.Binary
	}
	if tofu || root.IsTofu() {
		return "tofu"
	}
	return "terraform"
}

// Plan reads a plan of the root.
func (e *Evidence) Plan(root *terraform.Root, path string) (*terraform.Plan, error) {
	defer terminal.Start("reading the plan", 0).End()
	return root.ReadPlan(e.ctx, path, func(tofu bool) string {
		// Neither program reads the other's plans.
		if binary := e.Binary(root, tofu); tofu || binary == e.Settings.TerraformBinary || root.Run != nil || root.IsTofu() || !strings.Contains(filepath.Base(binary), "tofu") {
			return binary
		}
		return "terraform"
	})
}
