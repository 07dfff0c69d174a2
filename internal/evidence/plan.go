package evidence

import (
	"maps"
	"slices"
	"sync"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/terraform"
)

// Follow makes each route lead where it does in a plan. Stored state still says where it led.
// It must come before any question about the root. The plan's variables count, unless the root has been given values.
func (e *Evidence) Follow(plan *terraform.Plan) {
	root, _ := e.Root()
	if root == nil {
		return
	}
	if root.Values == nil {
		// A plan's values may be secret, so what is made of them stays out of the cache.
		root.Values = plan.Variables
		e.Config = sync.OnceValues(func() (route.Config, error) {
			config, err := root.Configuration()
			if err != nil {
				return route.Config{}, err
			}
			return root.Summarise(config)
		})
	}
	config, _ := e.Config() // the verdicts report its error
	if e.Fresh = plan.Reads(config.Remotes); !plan.Failed {
		e.planned = plan.Accounts
		return
	}
	// A plan that stopped short still has the last apply's values for what it did not get to read.
	stored := e.read().state
	e.Fresh.Read = slices.DeleteFunc(e.Fresh.Read, func(c cluster.Cluster) bool {
		return slices.ContainsFunc(stored.Read, func(old cluster.Cluster) bool { return old.Source == c.Source && old.Server == c.Server })
	})
	e.Fresh.Remotes = slices.DeleteFunc(e.Fresh.Remotes, func(r route.Remote) bool {
		return slices.ContainsFunc(stored.Remotes, func(old route.Remote) bool { return old.Address == r.Address && maps.Equal(old.Outputs, r.Outputs) })
	})
	_ = e.readRemotes(e.Survey().Unread()) // a route to one that cannot be read is undecided
}
