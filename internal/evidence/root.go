package evidence

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"kguard/config"
	"kguard/internal/escape"
	"kguard/internal/probe"
	"kguard/internal/route"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// reading is a root with its code and its state read.
type reading struct {
	root   *terraform.Root
	record store.RootRecord
	config route.Config
	state  terraform.State
	// stateErr is set when state is only a record of an earlier one.
	stateErr, configErr error
	// pulled is set if state took a pull. recalled, if the shortcut spared that, stands for the targets that passed.
	pulled   bool
	recalled string
}

func (e *Evidence) readRoot() *reading {
	root, _ := e.Root()
	if root == nil {
		return &reading{}
	}
	r := &reading{root: root}
	r.record, _ = e.Store.RecordOf(root) // a damaged record is no memory
	r.config, r.configErr = e.Config()
	for _, remote := range r.config.Remotes {
		root.Wanted = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(root.Wanted, maps.Keys(remote.Outputs)))))
	}
	if r.state, r.stateErr = e.readState(r); r.stateErr != nil {
		r.state = r.record.State
	} else if r.record.ReadAt.IsZero() {
		if record, ok := e.Store.Inherit(root, r.state); ok {
			r.record = record
		}
	}
	outcome := "read"
	if r.recalled != "" {
		outcome = "as it was last read"
	}
	e.logf("root %s, workspace %s, %s state: %v", root.Home, root.Workspace, root.Backend, cmp.Or(r.stateErr, errors.New(outcome)))
	if r.configErr == nil {
		r.configErr = e.readRemotesOf(r, e.surveyOf(r).Unread())
	}
	return r
}

func (e *Evidence) readState(r *reading) (terraform.State, error) {
	if err := r.root.CheckInitialised(); err != nil {
		return terraform.State{}, err
	}
	encrypted := false
	if r.root.StateFile != "" {
		known := r.record.State
		if !slices.Equal(known.Wanted, r.root.Wanted) {
			known = terraform.State{Wanted: r.root.Wanted}
		}
		state, err := terraform.ReadStateFile(e.ctx, r.root.StateFile, known)
		if encrypted = errors.Is(err, terraform.ErrEncrypted); !encrypted {
			return state, err
		}
	}
	return e.pull(r, func() string { return e.Binary(r.root, encrypted) })
}

func (e *Evidence) readRemotes(remotes []route.Remote) error {
	return e.readRemotesOf(e.read(), remotes)
}

// readRemotesOf adds to Fresh the outputs that these remote states have now.
func (e *Evidence) readRemotesOf(r *reading, remotes []route.Remote) (failure error) {
	for _, remote := range remotes {
		if remote.Location == "" || slices.ContainsFunc(e.Fresh.Remotes, func(fresh route.Remote) bool { return fresh.Address == remote.Address }) {
			continue
		}
		var state terraform.State
		var err error
		if remote.File != "" {
			state, err = r.root.ReadRemoteFile(e.ctx, remote)
		} else {
			state, err = e.States.remote(e.ctx, r.root, remote, e.Binary(r.root, false))
		}
		e.logf("%s: %v", remote.Address, cmp.Or(err, errors.New("read")))
		if failure = cmp.Or(failure, err); err == nil && len(state.Outputs) > 0 {
			remote.Outputs = state.Outputs
			e.Fresh.Remotes = append(e.Fresh.Remotes, remote)
			for _, c := range slices.Concat(state.Managed, state.Read) {
				c.Source = "" // its address is one of that root's
				e.Fresh.Read = append(e.Fresh.Read, c)
			}
		}
	}
	return failure
}

// State returns the root's state, or why it cannot be read now.
func (e *Evidence) State() (terraform.State, error) { return e.read().state, e.read().stateErr }

// StateAsOf returns when the state was read, if that was not just now.
func (e *Evidence) StateAsOf() (at time.Time) {
	if r := e.read(); r.stateErr != nil {
		return r.record.ReadAt
	}
	return at
}

// Survey returns all from which the root's routes are worked out.
func (e *Evidence) Survey() route.Survey { return e.surveyOf(e.read()) }

func (e *Evidence) surveyOf(r *reading) route.Survey {
	return route.Survey{
		Config: r.config, Stored: r.state.Stored, Fresh: e.Fresh,
		Kubeconfig: func(paths []string) (route.Kubeconfig, bool) { return e.Kubeconfigs.ofRoute(r.root, paths) },
		Account: func(d route.Declared, region string) string {
			account, _ := e.account(r, d, region) // WrongAccounts says why it is not known
			return account
		},
		Getenv: func(name string) string {
			if name == "KUBECONFIG" && e.Kubeconfig != "" {
				path, _ := filepath.Abs(e.Kubeconfig)
				return path
			}
			return r.root.Env.Get(name)
		},
	}
}

func (e *Evidence) facts(root *terraform.Root) (*verdict.RootFacts, error) {
	pin, err := e.Pin()
	if err != nil && len(e.Settings.Clusters) == 0 { // KGUARD_CLUSTER comes before any pin
		return nil, err
	}
	r, survey, atInit := e.read(), e.Survey(), sync.OnceValue(root.ChosenAtInit)
	f := &verdict.RootFacts{
		Dir: root.Home, Workspace: root.Workspace, Shell: e.shell(root), Run: e.runID(),
		Terraform:     func(args ...string) string { return e.command(root, args) },
		Shown:         func(path string) string { return e.Kubeconfigs.shown(root, path) },
		BackendAtInit: func() bool { return len(atInit()) > 0 }, NeedsPin: e.Settings.RefuseFirstUse, Remembered: r.record.MemoryOf(r.state),
		Managed: r.state.Managed, Creates: survey.Creates(), Reads: survey.Reads(), Stored: slices.Concat(r.state.Managed, r.state.Read),
		Routes: sync.OnceValue(func() []route.Route { return e.routes(survey) }), ManagedElsewhere: e.managedElsewhere, Unsure: r.configErr,
	}
	if run := root.Run; run != nil && run.PID != 0 {
		f.Running, f.Applying, f.Started = true, run.Applies(), run.Started()
	}
	if f.ForRun = e.caller.Run != nil || e.caller.Client.PID == 0; len(pin.Clusters) > 0 {
		at := PlaceOf(root)
		at.AtInit = atInit()
		f.Pins, f.OwnPins = e.pinned(pin), pin.IsOnlyFor(at)
		f.ExactPin = f.OwnPins && len(pin.Clusters) == 1
	}
	switch {
	case errors.Is(r.stateErr, ErrNotPulled) && !r.record.ReadAt.IsZero():
	case errors.Is(r.stateErr, ErrNotPulled), !e.pulls() && errors.Is(r.stateErr, terraform.ErrNotInitialised):
		f.Unread = r.stateErr
	default:
		f.Unreadable = r.stateErr
	}
	if errors.Is(f.Unsure, ErrNotPulled) {
		f.Unread, f.Unsure = cmp.Or(f.Unread, errors.New("no run has read its remote state yet; kguard status --pull does")), nil
	}
	return f, nil
}

func (e *Evidence) routes(survey route.Survey) []route.Route {
	routes := survey.Routes()
	for i, r := range routes {
		routes[i].Guarded = r.Guarded && e.Settings.Mode == config.Enforce
		routes[i].Proxied = r.Proxied || r.Target.Server != "" && probe.Proxied(r.Target, "")
		e.logf("route %s: to %s through %s, credential %s, %d objects to ask for", r.Name, r.Target.Label(), r.Through, r.Credential, len(r.Objects))
	}
	return routes
}

// command returns a command line that runs the root's own program from where the user stands.
func (e *Evidence) command(root *terraform.Root, args []string) string {
	words := []string{filepath.Base(e.Binary(root, false))}
	here, _ := realPath(e.shellDir(), ".")
	switch {
	case root.Home != root.Dir:
		words = []string{"terragrunt", "--working-dir", root.Home}
	case here != root.Home:
		words = append(words, "-chdir="+root.Home)
	}
	return selection(root) + escape.Command(append(words, args...)...)
}
