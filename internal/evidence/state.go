package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/store"
	"kguard/internal/terminal"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// reading is a root with its code read, and its state as far as that is known.
type reading struct {
	root   *terraform.Root
	record store.RootRecord
	config route.Config
	// atInit are the backend's settings that init has chosen.
	atInit []string
	// state is the record's unless it is fresh.
	state               terraform.State
	age                 verdict.StateAge
	stateErr, configErr error
	// stateCluster is where a kubernetes backend has just been found to have it.
	stateCluster cluster.Cluster
	// borrowed is set for a state that is not the backend's: a saved plan's or a test's.
	borrowed, encrypted bool
	// supersedes is set for a write that starts. What an earlier one has left to be confirmed never will be.
	supersedes bool
}

// ErrNotPulled stands for a state that takes a pull.
var ErrNotPulled = errors.New("no run has read this state yet; kguard status --pull does")

// readRoot runs no program. A state that takes a pull waits until a verdict asks for it.
func (e *Evidence) readRoot() *reading {
	root, _ := e.Root()
	if root == nil {
		return &reading{}
	}
	r := &reading{root: root}
	if pin, _ := e.Pin(); len(pin.Clusters) > 0 || root.Run != nil { // Facts reports its error
		r.atInit = root.ChosenAtInit()
	}
	r.record, _ = e.Store.RecordOf(root) // a damaged record is no memory
	r.config, r.configErr = e.Config()
	if root.Run == nil {
		r.configErr = cmp.Or(root.CheckConfigured(), r.configErr)
	}
	switch err := root.CheckInitialised(); {
	case e.Run.Tests:
		r.borrowed = true
	case root.Saved != nil:
		r.state, r.borrowed = root.WithHosts(root.SavedState(), r.config), true
	case err != nil:
		e.take(r, terraform.State{}, err)
	case root.StateFile != "" && e.mayMatter(r):
		e.readFile(r)
	default:
		e.recall(r)
	}
	return r
}

// mayMatter is false for a run in a root that has no way to a cluster. Its state may be large.
func (e *Evidence) mayMatter(r *reading) bool {
	c := r.config
	return e.Run.Started || r.root.Run == nil || len(c.Clusters)+len(c.Providers) > 0 || c.Scripts != nil || len(e.protected()) > 0 || r.root.LocksRoute()
}

func (e *Evidence) readFile(r *reading) {
	known := r.record.State
	if known.Code != r.config.Version || known.Code == "" {
		known = terraform.State{}
	}
	state, err := r.root.ReadState(e.ctx, known, r.config)
	r.encrypted = errors.Is(err, terraform.ErrEncrypted)
	if r.encrypted {
		e.recall(r)
		return
	}
	e.take(r, state, err)
}

// recall lets the state as it was last read stand in, for a caller that may not pull or need not.
func (e *Evidence) recall(r *reading) {
	r.state, r.age, r.stateErr = r.record.State, verdict.Unread, ErrNotPulled
	if at := r.record.ReadAt; !at.IsZero() && (e.May&verdict.State == 0 || time.Since(at).Abs() < e.patience) {
		r.age, r.stateErr = verdict.AsLastRead, errors.New("its state has not been read since "+at.Local().Format(time.DateTime))
	}
}

// take keeps a state that has been read, or why it could not be.
func (e *Evidence) take(r *reading, state terraform.State, err error) {
	e.logf("root %s, workspace %s, %s state: %v", r.root.Home, r.root.Workspace, r.root.Backend, cmp.Or(err, errors.New("read")))
	if err != nil {
		r.state, r.age, r.stateErr = r.record.State, verdict.Unread, err
		return
	}
	r.state, r.age, r.stateErr = state, verdict.Fresh, nil
	if r.record.ReadAt.IsZero() {
		if record, ok := e.Store.Inherit(r.root, state); ok {
			r.record = record
		}
	}
}

// pull reads a state that is in no plain file. A backend in a cluster is judged first.
func (e *Evidence) pull() {
	r := e.read()
	if r.age == verdict.Unread && !errors.Is(r.stateErr, ErrNotPulled) {
		return
	}
	defer e.survey()
	var at cluster.Cluster
	routes := e.known.Root.Routes
	if i := slices.IndexFunc(routes, func(way route.Route) bool { return way.Kind == route.Backend }); i >= 0 && !routes[i].Withheld {
		v, _ := e.Route(routes[i]) // the facts are there
		at = v.Route.Target
		if v.Outcome != verdict.Allow {
			e.take(r, terraform.State{}, errors.New(v.Refusal.Summary))
			return
		}
	}
	state, err := e.once(r.root.ID, func(binary string) (terraform.State, error) {
		defer terminal.Start("reading state from its backend", 0).End()
		r.root.Resolver = e.network.Resolver()
		state, err := r.root.Pull(e.ctx, binary, e.Settings.PullTimeout)
		return r.root.WithHosts(state, r.config), err
	})
	e.take(r, state, err)
	if state.Serial > 0 && at.Known() {
		r.stateCluster = at
	}
}

// once has Terraform read something, and shares that among the requests of a run.
func (e *Evidence) once(key string, read func(binary string) (terraform.State, error)) (terraform.State, error) {
	binary := e.binary(e.read().root, e.read().encrypted)
	if _, err := exec.LookPath(binary); err != nil && binary == e.Settings.TerraformBinary {
		return terraform.State{}, fmt.Errorf("%s: %w", config.Source("terraform_binary"), err)
	}
	if e.Run.ID == "" {
		return read(binary)
	}
	return e.Store.PullOnce(e.ctx, e.Run.ID+"-"+key, e.Settings.PullTimeout, func() (terraform.State, error) { return read(binary) })
}

// State returns the root's state, pulled if this caller may, or why it cannot be read now.
func (e *Evidence) State() (terraform.State, error) {
	facts, err := e.Facts()
	if err == nil && facts.Root != nil && facts.Root.State != verdict.Fresh {
		e.fetchNext([]verdict.Need{{Fact: verdict.State}}, e.May)
	}
	return e.read().state, cmp.Or(err, e.read().stateErr)
}

// StateAsOf returns when the state was read, if that was not just now.
func (e *Evidence) StateAsOf() (at time.Time) {
	if r := e.read(); r.age == verdict.AsLastRead {
		return r.record.ReadAt
	}
	return at
}

// binary returns the program that reads a root's states and plans. tofu is set if only OpenTofu can.
func (e *Evidence) binary(root *terraform.Root, tofu bool) string {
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
