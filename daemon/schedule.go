package daemon

import (
	"slices"
	"strings"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/prune"
	"kguard/internal/store/safefile"
)

// schedule says when the clusters of one list of kubeconfigs are checked: all of
// them at each interval, and sooner those that are in doubt.
type schedule struct {
	paths    []string
	interval time.Duration

	next   time.Time
	doubts []doubt
	// unreadable is why the last round could not begin.
	unreadable error
	// version is the files and their locks as the last round found them.
	version string
}

// doubt is a cluster to check again, as when its name lingers in DNS after a destroy.
type doubt struct {
	cluster cluster.Cluster
	wait    backoff
	due     time.Time
	// blocked is set when only a file stood in the way.
	blocked *problem
}

func about(c cluster.Cluster) func(doubt) bool {
	return func(d doubt) bool { return cluster.Same(d.cluster, c) }
}

// round is what one pass over the list checks.
type round struct {
	all    bool
	doubts []doubt
}

func (r round) covers(c cluster.Cluster) bool {
	return r.all || slices.ContainsFunc(r.doubts, about(c))
}

// now is by the wall clock, which goes on while a laptop sleeps.
func now() time.Time { return time.Now().Round(0) }

// ask puts clusters in doubt, from now.
func (s *schedule) ask(clusters []cluster.Cluster) {
	for _, c := range clusters {
		s.doubts = append(slices.DeleteFunc(s.doubts, about(c)), doubt{cluster: c})
	}
}

// begin returns what is due, if anything is. What a file blocked is due again when a file changes.
func (s *schedule) begin() (round, bool) {
	version := ""
	for _, path := range s.paths {
		version += safefile.Stamp(path) + " " + safefile.Stamp(path+".lock") + " "
	}
	changed := version != s.version
	s.version = version

	r := round{all: !now().Before(s.next)}
	for _, d := range s.doubts {
		if r.all || !now().Before(d.due) || d.blocked != nil && changed {
			r.doubts = append(r.doubts, d)
		}
	}
	if s.unreadable != nil {
		return r, changed
	}
	return r, r.all || len(r.doubts) > 0
}

// end takes a round off the schedule.
func (s *schedule) end(r round) {
	if r.all {
		s.next = now().Add(s.interval)
	}
	s.doubts = slices.DeleteFunc(s.doubts, func(d doubt) bool { return r.covers(d.cluster) })
}

// again keeps a finding in doubt, until it would wait for the next sweep anyway. err is what blocked it.
func (s *schedule) again(r round, f prune.Finding, err error) {
	d := doubt{cluster: f.Cluster}
	if i := slices.IndexFunc(r.doubts, about(f.Cluster)); i >= 0 {
		d.wait = r.doubts[i].wait
	}
	if err != nil {
		d.blocked = &problem{cannotEdit, f.Name, err.Error()}
	}
	wait := d.wait.next(s.interval)
	d.due = now().Add(wait)
	if err != nil || wait < s.interval {
		s.doubts = append(s.doubts, d)
	}
}

// rest returns how long it is until something is due.
func (s *schedule) rest() time.Duration {
	if s.unreadable != nil {
		return s.interval
	}
	due := s.next
	for _, d := range s.doubts {
		if d.due.Before(due) {
			due = d.due
		}
	}
	return time.Until(due)
}

func (s *schedule) problems() []problem {
	if s.unreadable != nil {
		return []problem{{cannotEdit, strings.Join(s.paths, ", "), s.unreadable.Error()}}
	}
	var problems []problem
	for _, d := range s.doubts {
		if d.blocked != nil {
			problems = append(problems, *d.blocked)
		}
	}
	return problems
}
