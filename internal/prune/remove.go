package prune

import (
	"errors"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/store"
)

// batch refreshes cluster entries in paths, and takes others out with the contexts that refer to them and
// their users that nothing else needs. It leaves the placeholder where one of those contexts was current.
type batch struct {
	// A cluster or user stays if a context in others, which are not edited, refers to it without defining it.
	paths, others []string
	kguard        string
	// keep gets every entry before it leaves its file: all of them at first, and later
	// any that another program has changed or added meanwhile.
	keep func([]store.Removal) error
	// spared, if set, returns the clusters that are not to be removed.
	spared func() ([]cluster.Cluster, error)
	jobs   []*job
}

// job is one cluster entry's part in a batch.
type job struct {
	Outcome
	// record is what the trash has.
	record store.Removal
	// currents are its contexts that the placeholder has replaced.
	currents []string
	// done is set once the cluster entry itself has been written.
	done bool
}

func (j *job) open() bool { return j.Err == nil && !j.done }

// setback is an error that ends some jobs, each for its own reason, and lets the others go on.
type setback map[*job]error

func (setback) Error() string { return "some clusters cannot be changed" }

func setbackOf(jobs []*job, err error) setback {
	s := setback{}
	for _, j := range jobs {
		s[j] = err
	}
	return s
}

// taken is a step that was made in a document, and the entry that it removed, if any.
type taken struct {
	step
	entry kubeconfig.Entry
}

// run tries every write before it makes the first, so that a cluster with an entry in a file
// that cannot be edited keeps them all. It leaves the results in the jobs.
func (b *batch) run() {
	var steps []step
	b.attempt(b.jobs, func() (err error) {
		steps, err = b.plan()
		return err
	})
	writes := schedule(steps)

	var all []taken
	for _, w := range writes {
		b.attempt(w.jobs(), func() error {
			var made []taken
			err := kubeconfig.Preview(w[0].path, func(d *kubeconfig.Document) (err error) {
				made, err = b.apply(d, w)
				return err
			})
			if err == nil {
				all = append(all, made...)
			}
			return err
		})
	}
	b.attempt(b.jobs, func() error { return b.save(all) })

	for _, w := range writes {
		b.attempt(w.jobs(), func() error { return b.commit(w) })
	}
}

// attempt calls try until it succeeds or none of these jobs is open. An error that is no setback ends them all.
func (b *batch) attempt(jobs []*job, try func() error) {
	for slices.ContainsFunc(jobs, (*job).open) {
		err := try()
		if err == nil {
			return
		}
		ended, ok := errors.AsType[setback](err)
		if !ok {
			ended = setbackOf(jobs, err)
		}
		for j, err := range ended {
			if j.open() {
				b.end(j, err)
			}
		}
	}
}

// end fails a job. If someone else has had a later word on its cluster, it undoes the job's earlier writes.
func (b *batch) end(j *job, err error) {
	j.Err = err
	if !errors.Is(err, ErrChanged) && !errors.Is(err, ErrSpared) {
		return
	}
	_, _, undoErr := putBack(nil, j.Removed)
	if undoErr == nil && len(j.currents) > 0 {
		undoErr = guard.ReinstateAll(b.paths, j.currents)
	}
	j.Removed, j.Err = nil, errors.Join(err, undoErr)
}

func (b *batch) commit(w write) error {
	var made []taken
	if _, err := kubeconfig.Edit(w[0].path, func(d *kubeconfig.Document) (err error) {
		if made, err = b.apply(d, w); err != nil {
			return err
		}
		return b.save(made)
	}); err != nil {
		return err
	}
	for _, t := range made {
		for _, j := range t.jobs {
			if t.kind == "" {
				j.currents = append(j.currents, t.name)
			} else if j.Action != Refresh {
				j.Removed = append(j.Removed, t.entry)
			}
			j.done = j.done || t.kind == kubeconfig.KindCluster
		}
	}
	return nil
}

// apply plans afresh, because other programs write too, and makes the steps in d that w covers.
func (b *batch) apply(d *kubeconfig.Document, w write) (made []taken, err error) {
	steps, err := b.plan(d.File)
	if err != nil {
		return nil, err
	}
	for _, s := range w.covered(steps) {
		t := taken{step: s}
		switch j := s.jobs[0]; {
		case j.Action == Refresh:
			d.Fail(d.Refresh(s.name, j.Signs.Successor))
		case s.kind == "":
			d.Fail(guard.LeavePlaceholder(d, b.kguard))
		default:
			t.entry = d.Take(s.kind, s.name)
		}
		if err := d.Err(); err != nil {
			return nil, setbackOf(s.jobs, err)
		}
		made = append(made, t)
	}
	guard.DropPlaceholder(d)
	return made, nil
}

// save puts in the trash the entries that it does not have yet. One that several jobs share is in the record of each.
func (b *batch) save(made []taken) error {
	entries := map[*job][]kubeconfig.Entry{}
	for _, t := range made {
		for _, j := range t.jobs {
			if t.entry.Kind != "" && !slices.Contains(entries[j], t.entry) {
				entries[j] = append(entries[j], t.entry)
			}
		}
	}
	var jobs []*job
	var records []store.Removal
	for _, j := range b.jobs {
		if record := j.record; j.open() && slices.ContainsFunc(entries[j], func(e kubeconfig.Entry) bool { return !slices.Contains(record.Entries, e) }) {
			record.Entries = union(entries[j], record.Entries)
			jobs, records = append(jobs, j), append(records, record)
		}
	}
	if len(records) == 0 {
		return nil
	}
	if err := b.keep(records); err != nil {
		return setbackOf(jobs, err)
	}
	for i, j := range jobs {
		j.record = records[i]
	}
	return nil
}
