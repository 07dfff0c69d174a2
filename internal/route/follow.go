package route

import (
	"cmp"
	"slices"

	"kguard/internal/cluster"
)

// Survey is all from which a root's routes are worked out.
type Survey struct {
	Config Config
	Stored Stored
	// Fresh are the clusters that a plan's data sources have read.
	Fresh []cluster.Cluster
	// Frozen is set for a run that reads no data source again.
	Frozen bool
	// Getenv is the run's environment.
	Getenv func(name string) string
	// Kubeconfig reads a list of files, as the run would find them. ok is false if it cannot.
	Kubeconfig func(paths []string) (k Kubeconfig, ok bool)

	at *addresses
}

// cluster returns what a cluster resource or data source stands for in this run.
// tentative is set for a data source that Terraform has yet to read.
func (s Survey) cluster(d Declared) (c cluster.Cluster, tentative bool) {
	if fresh, ok := s.at.fresh.cluster(d.Address); ok {
		return fresh, false
	}
	named := s.named(d)
	stored, isStored := s.at.stored.cluster(d.Address)
	if isStored && (!d.Data || s.Frozen) {
		return stored, false // a managed cluster stays the root's until an apply replaces it
	}
	if managed, ok := s.behind(d); ok {
		return s.cluster(managed)
	}
	differs := func(now, was string) bool { return now != "" && was != "" && now != was }
	if !isStored || differs(named.Alias, cmp.Or(stored.Name, stored.Alias)) || differs(named.Region, stored.Region) {
		return named, d.Data
	}
	return stored, true
}

// named returns what the code alone says of a cluster.
func (s Survey) named(d Declared) cluster.Cluster {
	named := cluster.Cluster{Alias: s.text(d.Name), Cloud: d.Cloud, Source: d.Address}
	if d.Cloud == cluster.EKS {
		named.Name, named.Region = named.Alias, s.text(d.Region)
	}
	return named
}

// behind returns the managed cluster whose name a data source is given.
func (s Survey) behind(d Declared) (Declared, bool) {
	managed, ok := s.declared(d.Name.From)
	return managed, ok && d.Data && !managed.Data
}

func (s Survey) declared(from *Source) (Declared, bool) {
	if from == nil || s.at.declared[from.Address] == nil {
		return Declared{}, false
	}
	return *s.at.declared[from.Address], true
}

// text returns a value in this run, or "" if it is not known. Only what is stored is followed, so a cycle ends here.
func (s Survey) text(v Value) string {
	if v.From == nil || v.From.Altered {
		return v.Text()
	}
	c, fresh := s.at.fresh.cluster(v.From.Address)
	if !fresh {
		c, _ = s.at.stored.cluster(v.From.Address)
	}
	if d, _ := s.declared(v.From); !fresh && d.Data && d.Name.Text() != "" && d.Name.Text() != cmp.Or(c.Name, c.Alias) {
		c = cluster.Cluster{Alias: d.Name.Text()}
	}
	switch v.From.Attribute {
	case "arn":
		return c.ARN
	case "name":
		return cmp.Or(c.Name, c.Alias)
	case "id":
		return c.Name
	}
	return ""
}

// follow takes a route to the cluster that a host or a kubeconfig comes from.
func (s Survey) follow(r *Route, v Value) {
	d, isCluster := s.declared(v.From)
	if !isCluster {
		r.Target, r.Previous = s.atHost(v.Text()), s.Stored.Hosts[r.Key]
		r.Frozen = s.Frozen && r.Previous.Known()
		if r.Frozen {
			r.Target = r.Previous
		}
		return
	}
	r.Target, r.Tentative = s.cluster(d)
	r.LookedUp = d.Data && d.Name.IsUnresolved()
	r.Previous, _ = s.at.stored.cluster(d.Address)
	r.Frozen = s.Frozen && d.Data && r.Previous.Known()
	if s.pending(v.From) {
		r.Pending = r.Target.Source
	}
}

// atHost returns the cluster at an endpoint, with all that a plan or state knows of it.
func (s Survey) atHost(host string) cluster.Cluster {
	c := cluster.Cluster{Server: host}
	if c.Host() == "" {
		return cluster.Cluster{}
	}
	c.Server = c.URL().String()
	if known, ok := cluster.Find(slices.Concat(s.Fresh, s.Stored.Managed), c); ok && known.Server == c.Server {
		return known
	}
	return c
}

// pending reports whether a value comes from a cluster that the root has yet to create.
func (s Survey) pending(from *Source) bool {
	d, ok := s.declared(from)
	if managed, isBehind := s.behind(d); isBehind {
		d = managed
	}
	stored, _ := s.at.stored.cluster(d.Address)
	return ok && !d.Data && !d.Imported && stored.Server == ""
}

// Declares returns the clusters that the code declares, by name where that is certain.
// lacking are those of them that it has to create.
func (s Survey) Declares() (all, lacking []cluster.Cluster) {
	s = s.Indexed()
	for _, d := range s.Config.Clusters {
		if d.Data {
			continue
		}
		all = append(all, s.named(d))
		if stored, _ := s.at.stored.cluster(d.Address); stored.Server == "" && !d.Imported {
			lacking = append(lacking, s.named(d))
		}
	}
	return all, lacking
}

// Reads returns the clusters of the root's data sources. One that is not known by so much as a name has only its cloud.
func (s Survey) Reads() []cluster.Cluster {
	s = s.Indexed()
	type place struct{ name, region string }
	read, places := addressed(s.Stored.Read), map[place]bool{}
	for _, c := range s.Stored.Read {
		places[place{c.Name, c.Region}], places[place{c.Name, ""}] = true, true
	}
	var anew []cluster.Cluster
	outdated := map[string]bool{}
	for _, d := range s.Config.Clusters {
		if _, own := s.behind(d); !d.Data || own {
			continue
		}
		stored, isStored := read.cluster(d.Address)
		now, _ := s.cluster(d)
		if now.Server == "" && now.Name != "" && places[place{now.Name, now.Region}] {
			continue // state knows more than its name, which other accounts may have too
		}
		// Where there are objects, other variables do not make it another cluster's root.
		recreated := now.ARN != "" && now.ARN == stored.ARN
		if !isStored || now.Server != stored.Server && (!s.Stored.HasObjects || recreated) {
			anew, outdated[d.Address] = append(anew, now), true
		}
	}
	kept := slices.DeleteFunc(slices.Clone(s.Stored.Read), func(c cluster.Cluster) bool { return outdated[c.Source] })
	return append(kept, anew...)
}
