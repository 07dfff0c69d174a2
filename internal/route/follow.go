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
	// Fresh is what is known of this run and not of the last apply: from a plan, or from reading remote states.
	Fresh Stored
	// Getenv is the run's environment.
	Getenv func(name string) string
	// Kubeconfig reads a list of files, as the run would find them. ok is false if it cannot.
	Kubeconfig func(paths []string) (k Kubeconfig, ok bool)
	// Account returns the AWS account in which this run seeks a cluster of a region, or "". It may be nil.
	Account func(d Declared, region string) string

	at *addresses
}

// Unread returns the remote states whose outputs stored state does not have for this run.
func (s Survey) Unread() (unread []Remote) {
	for _, remote := range s.Config.Remotes {
		if _, ok := s.remote(remote.Address); !ok && remote.Location != "" {
			unread = append(unread, remote)
		}
	}
	return unread
}

func findRemote(remotes []Remote, address string) (Remote, bool) {
	i := slices.IndexFunc(remotes, func(r Remote) bool { return r.Address == address })
	if i < 0 {
		return Remote{}, false
	}
	return remotes[i], true
}

// remote returns a remote state as this run reads it.
func (s Survey) remote(address string) (Remote, bool) {
	if fresh, ok := findRemote(s.Fresh.Remotes, address); ok {
		return fresh, true
	}
	stored, ok := findRemote(s.Stored.Remotes, address)
	return stored, ok && !s.moved(stored)
}

// moved reports whether the run reads another state than the last apply did under that address.
func (s Survey) moved(stored Remote) bool {
	now, _ := findRemote(slices.Concat(s.Fresh.Remotes, s.Config.Remotes), stored.Address)
	return now.Location != "" && now.Location != stored.Location
}

// cluster returns what a cluster resource or data source stands for in this run.
func (s Survey) cluster(d Declared) cluster.Cluster {
	if fresh, ok := s.at.fresh.cluster(d.Address); ok {
		return fresh
	}
	named := s.Named(d)
	stored, ok := s.at.stored.cluster(d.Address)
	differs := func(now, was string) bool { return now != "" && was != "" && now != was }
	// A managed cluster stays the root's until an apply replaces it, but a data source is read anew.
	if !ok || d.Data && (differs(named.Alias, cmp.Or(stored.Name, stored.Alias)) || differs(named.Region, stored.Region)) {
		if managed, ok := s.behind(d); ok {
			return s.cluster(managed)
		}
		return named
	}
	return s.reread(d, stored)
}

// Named returns what the code alone says of a cluster.
func (s Survey) Named(d Declared) cluster.Cluster {
	named := cluster.Cluster{Alias: s.text(d.Name), Cloud: d.Cloud, Source: d.Address}
	if d.Cloud == cluster.EKS {
		named.Name, named.Region = named.Alias, s.text(d.Region)
	}
	return named
}

// reread returns what a data source finds under its stored name: in another account, that account's cluster.
func (s Survey) reread(d Declared, stored cluster.Cluster) cluster.Cluster {
	if d.Data && stored.ARN != "" && s.Account != nil {
		if account := s.Account(d, stored.Region); account != "" && account != stored.Account() {
			return stored.InAccount(account)
		}
	}
	return stored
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

// text returns a value in this run, or "" if it is not known.
func (s Survey) text(v Value) string {
	if v.From == nil || v.From.Altered {
		return v.Text()
	}
	if remote, ok := s.remote(v.From.Address); ok {
		return remote.Outputs[v.From.Output]
	}
	// Only what is stored is followed, so a cycle ends here.
	s = s.Indexed()
	c, ok := s.at.fresh.cluster(v.From.Address)
	if d, _ := s.declared(v.From); !ok {
		if c, _ = s.at.stored.cluster(v.From.Address); d.Data && d.Name.Text() != "" && d.Name.Text() != cmp.Or(c.Name, c.Alias) {
			c = cluster.Cluster{Alias: d.Name.Text()}
		}
		c = s.reread(d, c)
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

// follow returns the cluster that a host or a kubeconfig comes from, now and at the last apply.
func (s Survey) follow(v Value) (now, led cluster.Cluster) {
	if v.From == nil {
		return atURL(v.Text()), led
	}
	if d, ok := s.declared(v.From); ok {
		now = s.cluster(d)
		if led, _ = s.at.stored.cluster(d.Address); now.ARN != "" && now.ARN == led.ARN {
			led = now // a plan has found it re-created
		}
		return now, led
	}
	remote, ok := s.remote(v.From.Address)
	if ok {
		now = s.known(atURL(remote.Outputs[v.From.Output]), v.From.Address)
	}
	if stored, ok := findRemote(s.Stored.Remotes, v.From.Address); ok && s.moved(stored) {
		led = s.known(atURL(stored.Outputs[v.From.Output]), v.From.Address)
	} else if ok {
		led = now // what that same state says now is the same stack's cluster, re-created or not
	}
	return now, led
}

// known adds what a remote state that was read says of the cluster at an endpoint.
func (s Survey) known(c cluster.Cluster, address string) cluster.Cluster {
	if full, ok := cluster.Find(s.Fresh.Read, c); ok {
		c = full
	}
	if c.Server != "" {
		c.Source = address
	}
	return c
}

func atURL(host string) cluster.Cluster {
	if c := (cluster.Cluster{Server: host}); c.Host() != "" {
		return cluster.Cluster{Server: c.URL().String()}
	}
	return cluster.Cluster{}
}

// Creates returns the clusters that the code declares and does not import, by name where that is certain.
func (s Survey) Creates() (clusters []cluster.Cluster) {
	code := Survey{Config: s.Config, Stored: Stored{Remotes: s.Stored.Remotes}}.Indexed()
	for _, d := range s.Config.Clusters {
		if !d.Data && !d.Imported {
			clusters = append(clusters, code.cluster(d))
		}
	}
	return clusters
}

// Reads returns the clusters of the root's data sources and remote states. One that is
// not known by so much as a name has only its cloud.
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
		// Where there are objects, other variables do not make it another cluster's root.
		stored, isStored := read.cluster(d.Address)
		now := s.cluster(d)
		if now.Server == "" && now.ARN == "" && now.Name != "" && places[place{now.Name, now.Region}] {
			continue // state knows more than its name, which other accounts may have too
		}
		if !isStored || now.Server != stored.Server && (!s.Stored.HasObjects || now.ARN != "" && now.ARN == stored.ARN) {
			anew, outdated[d.Address] = append(anew, now), true
		}
	}
	reads := append(slices.DeleteFunc(slices.Clone(s.Stored.Read), func(c cluster.Cluster) bool { return outdated[c.Source] }), anew...)
	for _, p := range s.Config.Providers {
		if from := p.Host.From; from != nil && from.Output != "" {
			now, led := s.follow(p.Host)
			if s.Stored.HasObjects && led.Server != "" {
				now = led
			}
			if now.Server != "" {
				reads = append(reads, now)
			}
		}
	}
	return reads
}
