package evidence

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/verdict"
)

const (
	searchDeadline = 8 * time.Second
	searchedAtMost = 6
	// headStart is how long the likely clusters have to answer before any other is asked.
	headStart = searchDeadline / 2
)

// search looks for objects through the user's other contexts: briefly, read-only, and only with credentials that cannot prompt.
func (e *Evidence) search(objects []route.Object, likely []cluster.Cluster, lacking cluster.Cluster) verdict.Found {
	first, rest, incomplete := e.candidates(likely, lacking)
	ctx, cancel := context.WithTimeout(e.ctx, searchDeadline)
	findings, awaited := make(chan verdict.Found, len(first)+len(rest)), 0
	var asks sync.WaitGroup
	defer asks.Wait()
	defer cancel()
	start := func(ways []way) {
		for _, w := range ways {
			awaited++
			asks.Go(func() {
				found := verdict.Found{Cluster: w.Cluster}
				api, err := e.through(ctx, w)
				if err == nil {
					proof := prove(ctx, api, objects)
					found.Objects, err = proof.Found, proof.Err
				}
				found.Incomplete = err != nil && !errors.Is(err, errNotInDNS)
				findings <- found
			})
		}
	}
	start(first)
	for late := time.After(headStart); awaited+len(rest) > 0; {
		if awaited > 0 {
			select {
			case found := <-findings:
				if found.Objects != nil {
					return found
				}
				awaited--
				incomplete = incomplete || found.Incomplete
				continue
			case <-late:
			}
		}
		start(rest)
		rest = nil
	}
	return verdict.Found{Incomplete: incomplete}
}

// candidates returns one way to each of a few clusters: first the likely ones, and then others, from those of their accounts on.
func (e *Evidence) candidates(likely []cluster.Cluster, lacking cluster.Cluster) (first, rest []way, leavesOut bool) {
	isLikely, accounts := cluster.NewIndex(likely), map[string]bool{}
	for _, c := range append(slices.Clip(likely), lacking) {
		if c.ARN != "" {
			accounts[c.Account()] = true
		}
	}
	var likeliest, near, far []way
	for _, w := range e.Kubeconfigs.ways() {
		switch {
		case cluster.Same(w.Cluster, lacking) || w.Pruned != "":
		case isLikely.Has(w.Cluster):
			likeliest = append(likeliest, w)
		case accounts[w.Cluster.Account()]:
			near = append(near, w)
		default:
			far = append(far, w)
		}
	}
	var chosen cluster.Index
	all := slices.Concat(likeliest, near, far)
	for _, w := range all {
		if len(first)+len(rest) == searchedAtMost || chosen.Has(w.Cluster) || !e.isQuiet(w) {
			continue
		}
		chosen.Add(w.Cluster)
		if isLikely.Has(w.Cluster) {
			first = append(first, w)
		} else {
			rest = append(rest, w)
		}
	}
	return first, rest, slices.ContainsFunc(all, func(w way) bool { return !chosen.Has(w.Cluster) })
}
