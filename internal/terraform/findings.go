package terraform

import (
	"cmp"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/terraform/eval"
)

// What a plan shows of a root's routes.

// read returns its prior state without the data sources that wait for the apply, which have at most their last values there.
func (p *Plan) read() []instance {
	deferred := map[string]bool{}
	for _, c := range p.Changes {
		deferred[c.Address] = c.Actions.Read()
	}
	return slices.DeleteFunc(slices.Clone(p.prior.instances), func(i instance) bool { return deferred[i.address()] })
}

// Clusters returns those that its data sources have read.
func (p *Plan) Clusters() []cluster.Cluster { return snapshot{instances: p.read()}.state().Read }

// Account returns the AWS account in which it found the first of these EKS clusters and aws_caller_identity, or "".
func (p *Plan) Account(witnesses []string) string {
	for _, i := range p.read() {
		if (i.kind == awsCluster || i.kind == callerIdentity) && slices.Contains(witnesses, i.address()) {
			if account := (cluster.Cluster{ARN: i.attributes()["arn"]}).Account(); account != "" {
				return account
			}
		}
	}
	return ""
}

// Sighting is what a plan's refresh made of some objects.
type Sighting struct {
	// Found are there as state has them. Others have another identity, and Gone are not there.
	Found, Others, Gone []route.Object
}

// Sight looks objects up in the plan's prior state.
func (p *Plan) Sight(objects []route.Object) (s Sighting) {
	now := map[string]string{}
	for _, o := range objects {
		now[o.Address] = o.Address
	}
	for _, c := range p.Changes {
		if now[c.Previous] != "" {
			now[c.Previous] = c.Address
		}
	}
	for _, o := range objects {
		i := slices.IndexFunc(p.prior.instances, func(i instance) bool { return !i.data && i.is(now[o.Address]) })
		switch {
		case i < 0:
			s.Gone = append(s.Gone, o)
		case o.HasIdentity() && readObject(p.prior.instances[i]).ID() != o.ID():
			s.Others = append(s.Others, o)
		default:
			s.Found = append(s.Found, o)
		}
	}
	return s
}

// Telling returns the objects by which a plan that the user has made shows where a route went: the
// route's own few, and a few that its refresh did not find. State may have changed since a plan's JSON was made.
func (p *Plan) Telling(r route.Route) []route.Object {
	vanished := map[string]bool{}
	for _, address := range p.Vanished {
		vanished[address] = true
	}
	if p.stored == nil {
		return slices.DeleteFunc(slices.Clone(r.Objects), func(o route.Object) bool {
			return !vanished[o.Address] && !slices.ContainsFunc(p.prior.instances, func(i instance) bool { return i.is(o.Address) })
		})
	}
	objects := slices.Clone(r.Objects)
	for _, i := range p.stored.instances {
		if len(vanished) == 0 || len(objects) == len(r.Objects)+objectsPerProvider {
			break
		}
		if key, _ := route.ProviderKey(i.provider); key == r.Key && vanished[i.address()] && isObject(i) {
			objects = append(objects, readObject(i))
		}
	}
	return objects
}

// Blanks returns the address of the first of these sources whose value the plan does not know, or "".
func (p *Plan) Blanks(sources []route.Source) string {
	for _, source := range sources {
		matcher := eval.Source{Address: source.Address, Block: eval.BlockOf(source.Address)}
		for _, c := range p.changesIn(matcher.Block) {
			unknown := slices.Contains(c.Unknown, source.Attribute) || source.Attribute == "" && len(c.Unknown) > 0
			if unknown && matcher.Matches(c.Address) {
				return c.Address
			}
		}
	}
	return ""
}

// Uses reports whether the plan's run would change anything of a provider's, in a cluster or in state.
// refreshes is false for one with -refresh=false.
func (p *Plan) Uses(r route.Route, refreshes bool) bool {
	isOwn := func(address, provider string) bool {
		key, _ := route.ProviderKey(provider)
		return !isData(address) && route.Serves(r.Kind, typeOf(address)) && (provider == "" || key == r.Key)
	}
	// One that only refreshes lists no changes.
	return refreshes && len(p.Changes) == 0 || slices.ContainsFunc(p.Changes, func(c Change) bool { return (refreshes || !c.Actions.NoOp()) && isOwn(c.Address, c.provider) }) ||
		slices.ContainsFunc(p.Vanished, func(address string) bool { return isOwn(address, "") })
}

// Runs reports whether the plan's run would run the scripts of one of these blocks.
func (p *Plan) Runs(blocks []string) bool {
	return len(p.Changes) == 0 || slices.ContainsFunc(p.Changes, func(c Change) bool { return !c.Actions.NoOp() && slices.Contains(blocks, eval.BlockOf(c.Address)) })
}

// Deletes reports whether the plan deletes or replaces the instance that state has at an address.
func (p *Plan) Deletes(address string) bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool {
		return cmp.Or(c.Previous, c.Address) == address && (c.Actions.Delete() || c.Actions.Replace())
	})
}

// changesIn returns the changes of a block's instances.
func (p *Plan) changesIn(block string) []Change {
	if p.byBlock == nil {
		p.byBlock = map[string][]Change{}
		for _, c := range p.Changes {
			of := eval.BlockOf(c.Address)
			p.byBlock[of] = append(p.byBlock[of], c)
		}
	}
	return p.byBlock[block]
}
