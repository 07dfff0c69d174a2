package evidence

import (
	"context"
	"slices"
	"sync"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/probe"
	"kguard/internal/route"
	"kguard/internal/token"
	"kguard/internal/verdict"
)

const (
	searchDeadline = 8 * time.Second
	searchedAtMost = 6
	// headStart is how long the likely clusters have to answer before any other is asked.
	headStart = searchDeadline / 2
)

// Searcher is the Clusters with no request of its own. It looks for objects through the user's
// contexts: briefly, read-only, and only with credentials that cannot prompt.
type Searcher struct {
	verdict.NoCredential
	e    *Evidence
	ways func() []way
	// found keeps each search, by its first object.
	found map[string]finding
}

type finding struct {
	cluster cluster.Cluster
	held    []string
}

// Searching returns a Searcher.
func (e *Evidence) Searching() *Searcher {
	return &Searcher{e: e, ways: sync.OnceValue(e.Kubeconfigs.ways), found: map[string]finding{}}
}

// Search implements verdict.Clusters.
func (s *Searcher) Search(objects []route.Object, likely []cluster.Cluster, lacking cluster.Cluster) (cluster.Cluster, []string) {
	f, done := s.found[objects[0].ID()]
	if !done {
		first, rest := s.candidates(likely, lacking)
		f = s.search(objects, first, rest)
		s.found[objects[0].ID()] = f
	}
	return f.cluster, f.held
}

// candidates returns one way to each of a few clusters: first the likely ones, and then others, from those of their accounts on.
func (s *Searcher) candidates(likely []cluster.Cluster, lacking cluster.Cluster) (first, rest []way) {
	isLikely, accounts := cluster.NewIndex(likely), map[string]bool{}
	for _, c := range append(likely, lacking) {
		if c.ARN != "" {
			accounts[c.Account()] = true
		}
	}
	var ranks [3][]way
	for _, w := range s.ways() {
		rank := slices.Index([]bool{isLikely.Has(w.Cluster), accounts[w.Cluster.Account()], true}, true)
		ranks[rank] = append(ranks[rank], w)
	}
	var chosen []way
	for _, w := range slices.Concat(ranks[:]...) {
		if len(chosen) == searchedAtMost {
			break
		}
		if cluster.Same(w.Cluster, lacking) || slices.ContainsFunc(chosen, func(c way) bool { return cluster.Same(c.Cluster, w.Cluster) }) {
			continue
		}
		w.Issuer.Env = slices.Concat(s.e.userEnv(), w.Issuer.Env)
		if _, err := w.files.Secret(w.UserEntry); w.Cluster.URL().Scheme == "https" && (err == nil || token.NeverPrompts(w.Issuer)) {
			if chosen = append(chosen, w); isLikely.Has(w.Cluster) {
				first = chosen
			}
		}
	}
	return first, chosen[len(first):]
}

func (s *Searcher) search(objects []route.Object, first, rest []way) finding {
	ctx, cancel := context.WithTimeout(s.e.ctx, searchDeadline)
	findings, awaited := make(chan finding, len(first)+len(rest)), 0
	var asks sync.WaitGroup
	defer asks.Wait()
	defer cancel()
	start := func(ways []way) {
		for _, w := range ways {
			awaited++
			asks.Go(func() { findings <- finding{w.Cluster, s.ask(ctx, w, objects)} })
		}
	}
	start(first)
	for late := time.After(headStart); awaited+len(rest) > 0; {
		if awaited > 0 {
			select {
			case f := <-findings:
				if awaited--; f.held != nil {
					return f
				}
				continue
			case <-late:
			}
		}
		start(rest)
		rest = nil
	}
	return finding{}
}

func (s *Searcher) ask(ctx context.Context, w way, objects []route.Object) (held []string) {
	network := probe.New(s.e.Settings.DNSServer)
	if !probe.Proxied(w.Cluster, w.ProxyURL) && network.NotFound(ctx, w.Cluster.Host()) {
		return nil
	}
	credential, err := w.files.Secret(w.UserEntry)
	if err != nil {
		if credential, err = token.Quietly(ctx, w.Issuer); err != nil {
			return nil
		}
	}
	api, err := network.API(w.Cluster, w.ProxyURL, false, credential)
	if err != nil {
		return nil
	}
	return prove(ctx, api, objects).Held
}
