package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/terminal"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
	"kguard/internal/verdict"
)

// plans is what the evidence keeps of plans, beside the facts.
type plans struct {
	// given is the plan that the user has made.
	given *terraform.Plan
	// read are the clusters that a plan's data sources have read.
	read []cluster.Cluster
	// targets has where the routes were found to lead, by another process of this run.
	targets map[string]cluster.Cluster
	// witnesses are what the preflight has to read, to show the accounts that are not known.
	witnesses []string
	// said is what Terraform said when a plan of kguard's failed.
	said string
}

// Said returns Terraform's errors, if the preflight has failed.
func (e *Evidence) Said() string { return e.plans.said }

// ReadPlan has the root judged as a plan has it. It must come before any question about the root.
func (e *Evidence) ReadPlan(root *terraform.Root, path string) (plan *terraform.Plan, err error) {
	defer terminal.Start("reading the plan", 0).End()
	plan, err = root.ReadPlan(e.ctx, path, func(tofu bool) string {
		// Neither program reads the other's plans.
		if binary := e.binary(root, tofu); tofu || binary == e.Settings.TerraformBinary || root.Run != nil || root.IsTofu() || !strings.Contains(filepath.Base(binary), "tofu") {
			return binary
		}
		return "terraform"
	})
	if err == nil {
		e.plans.given = plan
		root.Follow(plan)
	}
	return plan, err
}

// ReadSavedPlan reads the plan that the gate's run applies, if only Terraform can.
func (e *Evidence) ReadSavedPlan() error {
	root, _ := e.Root() // the verdicts report its error
	if root == nil || root.Saved != nil || root.Run.SavedPlan() == "" {
		return nil
	}
	_, err := e.ReadPlan(root, root.Run.SavedPlan())
	return err
}

// followRun takes in what the run's own arguments and saved plan say of its routes.
func (e *Evidence) followRun() {
	root := e.read().root
	if root.Saved != nil {
		e.plans.given = root.Saved
	}
	if plan := e.plans.given; plan != nil {
		e.follow(plan, verdict.SavedPlan)
		e.known.Run.Destroys = plan.Destroys
		if !plan.Failed && !e.Run.Started {
			e.known.Use = e.use(plan, true)
		}
	}
	if root.Run == nil || root.Run.Imports() == "" || e.Run.Started {
		return
	}
	if key, err := root.ProviderOf(root.Run.Imports()); err == nil {
		e.known.Use = &verdict.Use{Uses: map[string]bool{key: key != ""}}
	}
}

// follow takes each route to where a plan has it, and notes what the plan has found there.
func (e *Evidence) follow(plan *terraform.Plan, kind verdict.PlanKind) {
	r := e.read()
	// One that has stopped short still has the last apply's values for what it did not get to read.
	if !plan.Failed {
		e.plans.read = plan.Clusters()
		if resolved, err := r.root.Resolve(r.config, plan); err == nil {
			r.config = resolved
		}
	}
	e.survey()
	shown := &verdict.Plan{Kind: kind, Proofs: map[string]verdict.Proof{}, Blanks: map[string]string{}, Accounts: map[string]string{}, Deletes: map[string]bool{}}
	for _, way := range e.known.Root.Routes {
		shown.Deletes[way.Name] = way.Kind == route.Cluster && plan.Deletes(way.Address)
		objects := way.Objects
		if kind == verdict.SavedPlan {
			objects = plan.Telling(way)
		}
		seen := plan.Sight(objects)
		shown.Proofs[way.Name], shown.Blanks[way.Name] = verdict.Proof{Found: seen.Found, Others: seen.Others, Gone: seen.Gone}, plan.Blanks(way.Sources)
		if !plan.Failed {
			shown.Accounts[way.Name] = plan.Account(way.SignIn.Witnesses)
		}
	}
	e.known.Plan = shown
}

// preflight has Terraform look for a few objects of each route, and read what their hosts come from.
func (e *Evidence) preflight() {
	if !e.known.Run.Preflights {
		e.readSources()
		return
	}
	root := e.read().root
	_ = e.Record(nil, nil) // it spares the preflight's plugins a pull
	e.announce("preflight: a small plan looks where this run would go")
	plan, err := root.Preflight(e.ctx, root.Binary(), e.handoverToPlan(), e.targets(true))
	e.plans.said = ""
	if err == nil {
		e.follow(plan, verdict.PreflightPlan)
		return
	}
	e.known.Plan = &verdict.Plan{Kind: verdict.PreflightPlan, Err: errors.New("the preflight has failed: " + err.Error())}
	var plugin left
	switch failure, ok := errors.AsType[*terraform.PlanError](err); {
	case !ok:
	case json.Unmarshal(failure.Refusal, &plugin) != nil:
		e.plans.said = failure.Said
	default:
		plugin.Refusal.Override = plugin.Override
		e.known.Plan.Refusal = &plugin.Refusal
	}
}

// readSources is the plan of one who has no run to prove. It shows only where the routes lead.
func (e *Evidence) readSources() {
	root := e.read().root
	found, err := e.once(root.ID+"-sources", func(binary string) (found terraform.State, err error) {
		defer terminal.Start("reading this root's data sources", 0).End()
		ctx, cancel := context.WithTimeout(e.ctx, e.Settings.PullTimeout)
		defer cancel()
		plan, err := root.Preflight(ctx, binary, nil, e.targets(false))
		if err != nil {
			return found, err
		}
		e.follow(plan, verdict.SourcesPlan)
		found.Hosts = map[string]cluster.Cluster{}
		for _, way := range e.known.Root.Routes {
			found.Hosts[way.Name] = way.Target
		}
		return found, nil
	})
	e.plans.targets, e.known.Plan = found.Hosts, &verdict.Plan{Kind: verdict.SourcesPlan}
	if err != nil {
		e.known.Plan.Err = fmt.Errorf("this root's data sources cannot be read: %w", err)
	}
	e.survey()
}

// targets returns what a preflight plans.
func (e *Evidence) targets(withObjects bool) []string {
	targets := slices.Clone(e.plans.witnesses)
	for _, way := range e.known.Root.Routes {
		if !e.known.Use.Has(way) || way.Frozen {
			continue
		}
		if way.Kind == route.Cluster && withObjects && e.known.Run.Applies && e.Protection(way.Target).Protected {
			targets = append(targets, way.Address)
		}
		for _, source := range way.Sources {
			if way.Pending == "" || way.HasObjects {
				targets = append(targets, eval.Targetable(source.Address))
			}
		}
		for _, o := range way.Objects {
			if withObjects {
				targets = append(targets, o.Address)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(targets)))
}

// ownPlan asks the run's own plan which routes it uses.
func (e *Evidence) ownPlan() {
	root := e.read().root
	if e.May&verdict.Preflight == 0 {
		e.known.Use = &verdict.Use{All: !root.CreatesOnlyClusters() || e.known.Protects && len(e.known.Root.Managed) > 0}
		return
	}
	e.announce("preflight: this run's own plan shows which providers it uses")
	plan, err := root.OwnPlan(e.ctx, root.Binary(), e.handoverToPlan())
	if err != nil {
		e.known.Use = &verdict.Use{All: true}
		return
	}
	e.known.Use = e.use(plan, root.Run.Refreshes())
	// A route that is not used may have been what failed it.
	if failed := e.known.Plan; failed != nil && failed.Err != nil {
		e.known.Plan, e.plans.said = nil, ""
		e.reopen(verdict.Preflight)
	}
}

func (e *Evidence) use(plan *terraform.Plan, refreshes bool) *verdict.Use {
	scripts := e.read().config.Scripts
	use := &verdict.Use{Uses: map[string]bool{}, Scripts: scripts != nil && plan.Runs(scripts.Blocks)}
	for _, way := range e.known.Root.Routes {
		if way.IsProvider() {
			use.Uses[way.Key] = plan.Uses(way, refreshes)
		} else if way.Kind == route.Cluster {
			use.Uses[way.Key] = plan.Deletes(way.Address)
		}
	}
	return use
}

func (e *Evidence) announce(what string) {
	if e.Announce != nil {
		e.Announce(what)
	}
}

// LeaveRefusal has a preflight report its plugin's refusal, which Terraform would only quote.
func LeaveRefusal(r refusal.Refusal) {
	text, _ := json.Marshal(left{r, r.Override})                                                           // plain data always can be
	_ = os.WriteFile(filepath.Join(os.Getenv(terraform.PreflightDir), terraform.RefusalFile), text, 0o600) // the plan fails all the same
}

// left is that refusal, with what a record leaves out.
type left struct {
	Refusal  refusal.Refusal
	Override *refusal.Remedy
}
