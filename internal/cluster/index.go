package cluster

import (
	"iter"
	"slices"
)

// Index is a list of clusters in which one is found without comparing it to all.
// It only narrows down: Same has the last word. The zero Index is empty.
type Index struct {
	clusters []Cluster
	filed    map[clue][]int
}

// NewIndex returns the index of these clusters, in their order.
func NewIndex(clusters []Cluster) *Index {
	x := &Index{clusters: make([]Cluster, 0, len(clusters))}
	for _, c := range clusters {
		x.Add(c)
	}
	return x
}

// Add puts c at the end.
func (x *Index) Add(c Cluster) { x.add(c, c.clues()) }

func (x *Index) add(c Cluster, clues []clue) {
	if x.filed == nil {
		x.filed = map[clue][]int{}
	}
	for _, k := range clues {
		x.filed[k] = append(x.filed[k], len(x.clusters))
	}
	x.clusters = append(x.clusters, c)
}

// Places yields, in order, the place of each cluster that is c.
func (x *Index) Places(c Cluster) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, i := range x.candidates(c.clues()) {
			if Same(x.clusters[i], c) && !yield(i) {
				return
			}
		}
	}
}

func (x *Index) candidates(clues []clue) (places []int) {
	for _, k := range clues {
		k.end = -k.end
		places = append(places, x.filed[k]...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// Find returns the first cluster that is c.
func (x *Index) Find(c Cluster) (Cluster, bool) {
	for i := range x.Places(c) {
		return x.clusters[i], true
	}
	return Cluster{}, false
}

// Has reports whether any cluster is c.
func (x *Index) Has(c Cluster) bool {
	_, ok := x.Find(c)
	return ok
}

// Distinct returns the first description of each cluster.
func Distinct(clusters []Cluster) []Cluster {
	var x Index
	for _, c := range clusters {
		clues := c.clues()
		if !slices.ContainsFunc(x.candidates(clues), func(i int) bool { return Same(x.clusters[i], c) }) {
			x.add(c, clues)
		}
	}
	return x.clusters
}

// clue is one way in which Same can match a cluster. Two that are the same have a clue with
// the same way and text, and with opposite ends.
type clue struct {
	text string
	way  way
	end  end
}

type way int8

const (
	byName way = iota // or ARN
	byEKSHost
	byMembership
	byURL
	byLocalPort
	byTunnel
	byTLSName
)

// end keeps apart the many that only refer to one thing, or are only referred to.
type end int8

const (
	either   end = 0
	refers   end = 1
	referred end = -1
)

func (c Cluster) clues() []clue {
	clues := make([]clue, 0, 8)
	for _, name := range []string{c.Name, c.ARN} {
		switch {
		case name == "":
		case c.Server == "":
			clues = append(clues, clue{name, byName, either}, clue{name, byName, refers})
		default:
			clues = append(clues, clue{name, byName, referred})
		}
	}
	if c.Server == "" {
		return clues
	}
	clues = c.appendServerClues(clues)
	for _, at := range c.Also {
		clues = at.appendServerClues(clues)
	}
	return clues
}

// appendServerClues follows sameServer and tunnels.
func (c Cluster) appendServerClues(clues []clue) []clue {
	if host := c.EKSHost(); host != "" {
		clues = append(clues, clue{host, byEKSHost, either})
	}
	if m, ok := c.membership(); ok {
		clues = append(clues, clue{m.location + "/" + m.name, byMembership, either})
	}
	u := c.URL()
	clues = append(clues, clue{origin(u) + path(u), byURL, either})
	cas := certificates(c.CA)
	if len(cas) == 0 {
		return clues
	}
	tunnel := referred
	if c.IsLocal() {
		clues, tunnel = append(clues, clue{u.Port(), byLocalPort, either}), refers
	}
	for _, der := range cas {
		// A certificate ends in its signature, which is enough to tell it by.
		clues = append(clues, clue{string(der[max(len(der)-16, 0):]), byTunnel, tunnel})
	}
	return append(clues, clue{hostname(c.TLSName), byTLSName, refers}, clue{hostname(u.Hostname()), byTLSName, referred})
}
