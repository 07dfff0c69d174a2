package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/route"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
	"kguard/internal/verdict"
)

const needsPlan = "no plan was given"

// subject is the root that the rules look at.
type subject struct {
	ev     *evidence.Evidence
	root   *terraform.Root
	dir    string
	tofu   bool
	config *eval.Config
	// plan is nil if none was given.
	plan *terraform.Plan

	// configured are all provider configurations, by the name of their route, and connections those in use.
	configured  map[string]terraform.Connection
	connections []terraform.Connection
	// verdicts has one for each route, and explained the routes whose fault a finding has named.
	verdicts  []verdict.Verdict
	explained map[string]bool
	// routes has where each provider configuration leads, by its address.
	routes map[string]route.Route
	// clusters are the instances that the root manages, or may.
	clusters []*eval.Resource
	// clustersIn has those and the data sources of clusters, and changesIn the plan's changes, by block.
	clustersIn map[string][]*eval.Resource
	changesIn  map[string][]terraform.Change
	// clustersUnder has the managed ones by the root's call of a module that leads to them.
	clustersUnder map[eval.Call][]*eval.Resource
	// held are the addresses in state, and blocks the same without their keys.
	held, blocks map[string]bool
	// lostBlocks are those of which the plan has not found an instance.
	lostBlocks map[string]bool
	// moved keeps the answers of mayBeMoved.
	moved map[string]bool
	// noState says why it is not known what state holds, if it is not.
	noState string
}

func open(ev *evidence.Evidence, planFile string, vars []eval.VarOption) (*subject, error) {
	located, err := ev.Root()
	if located == nil {
		return nil, cmp.Or(err, fmt.Errorf("%w; kguard check --recursive checks the roots below it", terraform.ErrNoRoot))
	}
	r := &subject{ev: ev, root: located, dir: located.Dir, tofu: located.IsTofu(), held: map[string]bool{}, blocks: map[string]bool{}, lostBlocks: map[string]bool{}, moved: map[string]bool{}}
	located.Vars = vars
	if planFile != "" {
		if r.plan, err = ev.ReadPlan(located, planFile); err != nil {
			return nil, err
		}
	}
	if r.config, err = located.Configuration(); err != nil {
		return nil, unchecked(r.dir, err)
	}
	if err := located.CheckConfigured(); err != nil {
		return nil, unchecked(r.dir, err)
	}
	ev.Config = sync.OnceValues(func() (route.Config, error) { return located.Summarise(r.config) })
	// The run may be given another context or kubeconfig than this check. One that made a plan was given the same, if there is any.
	ev.Withholds = func(way route.Route) bool {
		return way.HasNoTarget() || way.FollowsContext() && (r.plan == nil || way.Through == route.Nothing)
	}
	if _, err := ev.Facts(); err != nil {
		return nil, err
	}
	r.readState()
	r.configured, r.explained = map[string]terraform.Connection{}, map[string]bool{}
	for _, c := range terraform.Connections(r.config) {
		r.configured[routeName(c.Provider)] = c
		if c.Used {
			r.connections = append(r.connections, c)
		}
	}
	r.routes = map[string]route.Route{}
	survey := ev.Survey()
	for _, settings := range survey.Config.Providers {
		r.routes[settings.Address] = survey.Route(settings)
	}
	r.index()
	return r, nil
}

// index spares the rules a search of the whole root for each thing that they look at.
func (r *subject) index() {
	r.clustersIn, r.changesIn = map[string][]*eval.Resource{}, map[string][]terraform.Change{}
	r.clustersUnder = map[eval.Call][]*eval.Resource{}
	for _, c := range r.config.Resources(terraform.IsCluster) {
		r.clustersIn[c.Block] = append(r.clustersIn[c.Block], c)
		if !c.Data {
			r.clusters = append(r.clusters, c)
			if calls := c.Calls(); len(calls) > 0 {
				r.clustersUnder[calls[0]] = append(r.clustersUnder[calls[0]], c)
			}
		}
	}
	if r.plan != nil {
		for _, c := range r.plan.Changes {
			block := eval.BlockOf(c.Address)
			r.changesIn[block] = append(r.changesIn[block], c)
		}
	}
}

// readState prefers the state that a plan started from, which takes no pull and has its moves made.
func (r *subject) readState() {
	var addresses []string
	if r.plan != nil && len(r.plan.Prior()) > 0 {
		addresses = r.plan.Prior()
		for _, address := range r.plan.Vanished {
			r.lostBlocks[eval.BlockOf(address)] = true
		}
	} else {
		state, err := r.ev.State()
		if err == nil && state.Listed == nil && state.Stamp != "" {
			state, err = terraform.ReadStateFile(context.Background(), r.root.StateFile, terraform.State{}) // a record leaves the list out
		}
		if err != nil && r.plan == nil {
			r.noState = err.Error()
			return
		}
		if r.plan == nil && state.Listed == nil && r.root.AwaitsGenerated() && state.Stamp == "" && (r.root.Backend == "" || r.root.Backend == "local") {
			r.noState = "Terragrunt may give this unit a backend; run terragrunt init"
		}
		addresses = state.Listed
		for _, c := range state.Managed {
			addresses = append(addresses, c.Source)
		}
	}
	for _, address := range addresses {
		r.held[address], r.blocks[eval.BlockOf(address)] = true, true
	}
}

// creates reports whether the next apply certainly makes a resource that does not exist yet.
func (r *subject) creates(resource *eval.Resource) bool {
	if !resource.Certain || resource.Data || resource.Imported || r.held[resource.Address] {
		return false
	}
	// State lists clusters by instance, and all else by block.
	if r.blocks[resource.Block] && !terraform.IsCluster(resource.Type) {
		return false
	}
	return !r.mayBeMoved(resource.Type)
}

// mayBeMoved reports whether state has something of this type that the
// configuration has not, and that a moved block may give a new address.
func (r *subject) mayBeMoved(kind string) bool {
	if moved, ok := r.moved[kind]; ok {
		return moved
	}
	declared := map[string]bool{}
	for _, resource := range r.config.Resources(func(other string) bool { return other == kind }) {
		declared[resource.Address], declared[resource.Block] = true, !terraform.IsCluster(kind) || resource.Block == resource.Address
	}
	r.moved[kind] = false
	for address := range r.held {
		if block := eval.BlockOf(address); strings.Contains("."+block, "."+kind+".") && !declared[address] && !declared[block] {
			r.moved[kind] = true
		}
	}
	return r.moved[kind]
}

// clusterSettings are the settings by which a provider finds its cluster and gets in.
var clusterSettings = []string{
	"host", "config_context", "config_context_cluster", "config_path", "config_paths",
	"cluster_ca_certificate", "token", "client_certificate", "client_key", "exec",
}

// clustersOf returns the managed clusters that values are made from, also by way of a data source.
func (r *subject) clustersOf(sources []eval.Source) (managed []*eval.Resource) {
	seen := map[*eval.Resource]bool{}
	for queue := slices.Clone(sources); len(queue) > 0; queue = queue[1:] {
		for _, c := range r.clustersIn[queue[0].Block] {
			if seen[c] || !queue[0].Matches(c.Address) {
				continue
			}
			seen[c] = true
			if c.Data {
				queue = append(queue, slices.Concat(c.Sources("name"), r.namesakes(c))...)
			} else {
				managed = append(managed, c)
			}
		}
	}
	return managed
}

// namesakes returns the managed clusters that a data source waits for, and reads by their written name.
func (r *subject) namesakes(data *eval.Resource) (sources []eval.Source) {
	if name := data.Value("name").Text(); name != "" {
		for _, c := range r.clusters {
			if name == c.Value("name").Text() && data.DependsOn(c) {
				sources = append(sources, eval.Source{Address: c.Address, Block: c.Block})
			}
		}
	}
	return sources
}

// leftOut reports whether -target or -exclude kept a block out of the plan. One that
// did not fail lists all else, even what it does not change.
func (r *subject) leftOut(block string) bool {
	return r.plan != nil && !r.plan.Failed && len(r.changesIn[block]) == 0
}

// clustersBehind returns the managed clusters that a provider's settings come from.
func (r *subject) clustersBehind(c terraform.Connection) []*eval.Resource {
	var sources []eval.Source
	for _, name := range clusterSettings {
		sources = append(sources, c.Sources(c.Path(name)...)...)
	}
	return r.clustersOf(sources)
}

// connection returns the connection that a Kubernetes resource uses.
func (r *subject) connection(resource *eval.Resource) terraform.Connection {
	return terraform.Connection{Provider: resource.Provider()}
}

func (r *subject) route(c terraform.Connection) route.Route { return r.routes[c.Address] }

func routeName(p *eval.Provider) string { return strings.Replace(p.Address, "provider.", "", 1) }

// isAmbient reports whether a provider certainly names no cluster.
func (r *subject) isAmbient(c terraform.Connection) bool {
	return r.route(c).Choice == route.Ambient && r.route(c).Through != route.ServiceAccount
}

// targeted is the command that applies or destroys only these addresses.
func (r *subject) targeted(command string, addresses ...string) string {
	args := []string{command}
	for _, address := range addresses {
		args = append(args, "-target="+address)
	}
	return r.command(args...)
}

// command is a command line for the root's own program.
func (r *subject) command(args ...string) string {
	program := "terraform"
	if r.root.Home != r.root.Dir {
		program = "terragrunt"
	} else if r.tofu {
		program = "tofu"
	}
	return escape.Command(append([]string{program}, args...)...)
}

func oneOf(kinds ...string) func(string) bool {
	return func(kind string) bool { return slices.Contains(kinds, kind) }
}
