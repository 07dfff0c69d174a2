package route

import "kguard/internal/cluster"

// addresses has a survey's clusters by the addresses of their resources and data sources.
type addresses struct {
	declared      map[string]*Declared
	stored, fresh byAddress
}

// Indexed returns a survey that looks an address up without a search. Whatever looks up many starts with it.
func (s Survey) Indexed() Survey {
	if s.at != nil {
		return s
	}
	s.at = &addresses{
		declared: make(map[string]*Declared, len(s.Config.Clusters)),
		stored:   addressed(s.Stored.Managed, s.Stored.Read), fresh: addressed(s.Fresh),
	}
	for i, d := range s.Config.Clusters {
		if s.at.declared[d.Address] == nil {
			s.at.declared[d.Address] = &s.Config.Clusters[i]
		}
	}
	return s
}

type byAddress map[string]*cluster.Cluster

func addressed(lists ...[]cluster.Cluster) byAddress {
	at := byAddress{}
	for _, clusters := range lists {
		for i, c := range clusters {
			// Of a cluster that is being replaced, state has the new one first.
			if at[c.Source] == nil {
				at[c.Source] = &clusters[i]
			}
		}
	}
	return at
}

func (b byAddress) cluster(address string) (cluster.Cluster, bool) {
	if c := b[address]; c != nil {
		return *c, true
	}
	return cluster.Cluster{}, false
}
