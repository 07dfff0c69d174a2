package prune

import (
	"slices"

	"kguard/internal/kubeconfig"
)

// write is the steps of one edit of one file.
type write []step

// schedule gathers steps into few writes, and keeps the order of each job's own. A file
// is written more than once only if a cluster's entries are spread over several.
func schedule(steps []step) (writes []write) {
	for len(steps) > 0 {
		var w write
		var later []step
		waiting := map[*job]bool{}
		for _, s := range steps {
			if s.path == steps[0].path && !slices.ContainsFunc(s.jobs, func(j *job) bool { return waiting[j] }) {
				w = append(w, s)
				continue
			}
			later = append(later, s)
			for _, j := range s.jobs {
				waiting[j] = true
			}
		}
		writes, steps = append(writes, w), later
	}
	return writes
}

// jobs returns the jobs that have a step in w, some more than once.
func (w write) jobs() (jobs []*job) {
	for _, s := range w {
		jobs = append(jobs, s.jobs...)
	}
	return jobs
}

// covered picks from a later plan the steps in w's file that are of a kind which w has for each of their jobs.
// The write that removes a cluster also takes what else has come to refer to it in that file.
func (w write) covered(steps []step) []step {
	type stage struct {
		job  *job
		kind kubeconfig.Kind
	}
	due := map[stage]bool{}
	for _, s := range w {
		for _, j := range s.jobs {
			due[stage{j, s.kind}] = true
		}
	}
	return slices.DeleteFunc(steps, func(s step) bool {
		return s.path != w[0].path ||
			slices.ContainsFunc(s.jobs, func(j *job) bool { return !due[stage{j, s.kind}] && !due[stage{j, kubeconfig.KindCluster}] })
	})
}
