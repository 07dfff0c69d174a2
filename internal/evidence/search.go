package evidence

import (
	"context"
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
	first, rest := e.candidates(likely, lacking)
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
				if api, err := e.through(ctx, w); err == nil {
					found.Objects = prove(ctx, api, objects).Found
				}
				findings <- found
			})
		}
	}
	start(first)
	for late := time.After(headStart); awaited+len(rest) > 0; {
		if awaited > 0 {
			select {
			case found := <-findings:
				if awaited--; found.Objects != nil {
					return found
				}
				continue
			case <-late:
			}
		}
		start(rest)
		rest = nil
	}
	return verdict.Found{}
}

// candidates returns one way to each of a few clusters: first the likely ones, and then others, from those of their accounts on.
func (e *Evidence) candidates(likely []cluster.Cluster, lacking cluster.Cluster) (first, rest []way) {
	isLikely, accounts := cluster.NewIndex(likely), map[string]bool{}
	for _, c := range append(slices.Clip(likely), lacking) {
		if c.ARN != "" {
			accounts[c.Account()] = true
		}
	}
	var ranks [3][]way
	for _, w := range e.Kubeconfigs.ways() {
		rank := slices.Index([]bool{isLikely.Has(w.Cluster), accounts[w.Cluster.Account()], true}, true)
		ranks[rank] = append(ranks[rank], w)
	}
	var chosen []way
	for _, w := range slices.Concat(ranks[:]...) {
		if len(chosen) == searchedAtMost {
			break
		}
		if cluster.Same(w.Cluster, lacking) || slices.ContainsFunc(chosen, func(c way) bool { return cluster.Same(c.Cluster, w.Cluster) }) || !e.isQuiet(w) {
			continue
		}
		if chosen = append(chosen, w); isLikely.Has(w.Cluster) {
			first = chosen
		}
	}
	return first, chosen[len(first):]
}
