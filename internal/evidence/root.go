package evidence

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// reading is a root with its state read.
type reading struct {
	root  *verdict.RootFacts
	state terraform.State
	// asOf is set when state is not the present one but a record of it.
	asOf time.Time
}

// Root implements verdict.IntentEvidence.
func (e *Evidence) Root() (*verdict.RootFacts, error) {
	r, err := e.reading()
	return r.root, err
}

// StateAsOf returns when the state was read, if that was not just now.
func (e *Evidence) StateAsOf() time.Time {
	r, _ := e.reading()
	return r.asOf
}

// errNotPulled stands for a state that passive evidence may not pull.
var errNotPulled = errors.New("not pulled")

func (e *Evidence) readRoot() (reading, error) {
	located, err := e.located()
	if located == nil {
		return reading{}, err
	}
	root := &verdict.RootFacts{
		Dir: located.Home, Workspace: located.Workspace, Shell: e.shell(located),
		Run: e.runID(), NeedsPin: e.Settings.RefuseFirstUse,
	}
	if run := located.Run; run != nil {
		root.Running, root.Applying, root.Started = true, run.Applies(), run.Started()
	}
	if root.Pins, err = e.pins(located); err != nil {
		return reading{}, err
	}
	record, _ := e.Store.Root(located.Key()) // a damaged record is no memory
	root.Remembered = record.Remembered

	r := reading{root: root}
	if r.state, err = e.readState(located, record); err == nil {
		e.noteState(located, record, r.state)
	} else {
		r.state, r.asOf = record.State, record.ReadAt
		if !errors.Is(err, errNotPulled) {
			root.Unreadable = err
		} else if record.ReadAt.IsZero() {
			root.Unread = true
		}
	}
	root.Managed, root.Read = r.state.Managed, r.state.Read
	root.HasObjects, root.Provable = r.state.HasObjects, len(r.state.Objects) > 0
	return r, nil
}

// runID identifies the run or, with no run, the client.
func (e *Evidence) runID() string {
	switch {
	case e.Caller.Run != nil:
		return e.Caller.Run.ID()
	case e.Caller.Client.PID != 0:
		return e.Caller.Client.ID()
	}
	return ""
}

func (e *Evidence) pins(root *terraform.Root) ([]cluster.Cluster, error) {
	names, file, err := config.Pins(root.Home, root.Workspace)
	var pins []cluster.Cluster
	for _, name := range names {
		for _, c := range e.resolve(name) {
			c.Source = "pinned in " + file
			pins = append(pins, c)
		}
	}
	return pins, err
}

func (e *Evidence) readState(root *terraform.Root, record store.RootRecord) (terraform.State, error) {
	if err := root.CheckInitialised(); err != nil {
		return terraform.State{}, err
	}
	encrypted := false
	if root.StateFile != "" {
		var known terraform.State
		if e.Cached {
			known = record.State
		}
		state, err := terraform.ReadStateFile(e.ctx, root.StateFile, known)
		if encrypted = errors.Is(err, terraform.ErrEncrypted); !encrypted {
			return state, err
		}
	}
	if e.Passive {
		return terraform.State{}, errNotPulled
	}
	if set := e.Settings.TerraformBinary; set != "" && runBinary(root) == "" {
		if _, err := exec.LookPath(set); err != nil {
			return terraform.State{}, fmt.Errorf("%s: %w", config.Source("terraform_binary"), err)
		}
	}
	pull := func() (terraform.State, error) {
		return root.Pull(e.ctx, e.binary(root, record, encrypted), e.Settings.PullTimeout)
	}
	if e.runID() == "" {
		return pull()
	}
	return e.Store.PullOnce(e.ctx, fmt.Sprintf("%s-%s", e.runID(), root.Key()), e.Settings.PullTimeout, pull)
}

// binary returns the program that reads the root's state.
func (e *Evidence) binary(root *terraform.Root, record store.RootRecord, encrypted bool) string {
	if own := runBinary(root); own != "" {
		return own
	}
	if e.Settings.TerraformBinary != "" {
		return e.Settings.TerraformBinary
	}
	if _, err := exec.LookPath(record.Binary); err == nil {
		return record.Binary
	}
	if encrypted || root.IsTofu() {
		return "tofu"
	}
	return "terraform"
}

func runBinary(root *terraform.Root) string {
	if root.Run == nil {
		return ""
	}
	path, _ := root.Run.Executable()
	return path
}

// noteState records what the state now holds, for when it cannot be read.
func (e *Evidence) noteState(root *terraform.Root, record store.RootRecord, state terraform.State) {
	binary := runBinary(root)
	unchanged := record.State.Equal(state) && record.Dir == root.Dir && (binary == "" || binary == record.Binary)
	// Only of a state that is pulled does status show when it was read.
	fresh := time.Minute
	if state.Stamp != "" {
		fresh = 24 * time.Hour
	}
	if e.Passive || e.ReadOnly || unchanged && time.Since(record.ReadAt) < fresh {
		return
	}
	e.updateRecord(root, func(r *store.RootRecord) {
		r.Note(state)
		if binary != "" {
			r.Binary = binary
		}
	})
}

// Keep changes the root's memory as a verdict says.
func (e *Evidence) Keep(v verdict.Verdict) {
	if v.Refusal != nil || v.Remember == nil {
		return
	}
	root, _ := e.located()
	e.updateRecord(root, func(r *store.RootRecord) {
		now := v.Remember.Cluster
		r.Remembered = slices.DeleteFunc(r.Remembered, func(m cluster.Memory) bool {
			return cluster.Has(v.Forget, m.Cluster) || cluster.Same(m.Cluster, now) || now.ARN != "" && now.ARN == m.Cluster.ARN
		})
		r.Remembered = append(r.Remembered, *v.Remember)
	})
}

// updateRecord drops its error: a record never blocks a token that the evidence allows.
func (e *Evidence) updateRecord(root *terraform.Root, change func(*store.RootRecord)) {
	_ = e.Store.UpdateRoot(root, change)
}
