package evidence

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

// Facts returns what is known so far. At first that is all that the settings and local files say.
func (e *Evidence) Facts() (*verdict.Facts, error) {
	if e.known != nil {
		return e.known, nil
	}
	f := &verdict.Facts{Run: e.Run, LimitFrom: e.Settings.ClustersFrom, Answers: verdict.NewAnswers()}
	for _, name := range e.Settings.Clusters {
		named, err := e.Kubeconfigs.Lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.LimitFrom, err)
		}
		named.Source = f.LimitFrom
		f.Limit = append(f.Limit, named)
	}
	root, err := e.Root()
	if unknown, ok := errors.AsType[unknownRoot](err); ok {
		f.RootErr = unknown.error
	} else if err != nil {
		return nil, err
	}
	pin, err := e.Pin()
	if err != nil {
		return nil, err
	}
	// One bad commit must not keep everybody from looking at a cluster.
	team, err := e.Team()
	if err != nil && (root != nil || e.access == nil || !e.caller.OnlyReads()) {
		return nil, err
	}
	f.Protects = len(team.Protected) > 0
	e.known = f
	if root == nil {
		f.Bound = e.pinned(pin)
	} else {
		e.survey()
		e.followRun()
	}
	// Most requests are kubectl's, from no root. Unless one is refused, no kubeconfig is read for it.
	if e.access == nil || root != nil || len(f.Limit)+len(f.Bound) > 0 {
		f.Contexts = e.Kubeconfigs.Contexts()
	}
	if f.Protects && e.access != nil {
		f.Run.Harmless = f.Run.Harmless || e.caller.ForBackend || e.caller.OnlyReads()
	} else if root == nil {
		f.Run.Harmless = true // which command will come is not known
	}
	return f, nil
}

// survey puts together what is known of the root. It is called again when its state or a plan has been read.
func (e *Evidence) survey() {
	r, survey := e.read(), e.Survey()
	if r.age == verdict.Unread {
		survey.Stored = route.Stored{}
	}
	survey = survey.Indexed()
	root, stored := r.root, survey.Stored
	facts := &verdict.Root{
		Dir: root.Home, Workspace: root.Workspace, Shell: e.shell(root), Terraform: e.command(r), BackendAtInit: len(r.atInit) > 0,
		NeedsPin: e.Settings.RefuseFirstUse, Remembered: cluster.InForce(r.record.MemoryOf(r.state), r.state.Serial), StateCluster: r.record.StateCluster,
		Routes: e.routes(survey), Kubectl: survey.Kubectl(), Switches: r.config.Scripts != nil && r.config.Scripts.Switches,
		Managed: stored.Managed, Reads: survey.Reads(), Stored: slices.Concat(stored.Managed, stored.Read),
		State: r.age, StateErr: r.stateErr, CodeErr: r.configErr,
	}
	facts.Declares, facts.Creates = survey.Declares()
	team, _ := e.Team() // Facts has reported its error
	facts.RequiresPin = team.RequiresPins
	if pin, _ := e.Pin(); len(pin.Clusters) > 0 { // Facts has reported its error
		at := PlaceOf(root)
		at.AtInit = r.atInit
		facts.Pins, facts.OwnPins = e.pinned(pin), pin.IsOnlyFor(at)
		facts.ExactPin = facts.OwnPins && len(pin.Clusters) == 1
	}
	// A plan would queue a run there, or create the workspace.
	if root.RunsRemotely() || r.state.Missing {
		e.May, e.known.Run.Preflights = e.May&^verdict.Preflight, false
	}
	e.known.Root = facts
	e.reopen(verdict.Aliases)
}

// Reread takes in this process's environment and the kubeconfigs again, once steering has changed them.
func (e *Evidence) Reread() {
	e.Kubeconfigs.forget()
	e.known, e.tried = nil, map[verdict.Key]verdict.Fact{}
	if root, _ := e.Root(); root != nil {
		root.Env = os.Environ()
	}
}
