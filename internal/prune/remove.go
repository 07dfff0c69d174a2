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
	// trash gets every entry before it leaves its file.
	trash func([]store.Removal) error
	// spared, if set, returns the clusters that are not to be removed.
	spared func() ([]cluster.Cluster, error)
	items  []*item
}

// item is one cluster entry of a batch.
type item struct {
	Outcome
	// record is what the trash has.
	record store.Removal
	// done is set once the cluster entry itself has been written.
	done bool
}

func (it *item) pending() bool { return it.Err == nil && !it.done }

// run fills the trash, and then edits the files. It leaves the results in the items.
func (b *batch) run() {
	steps := b.remaining()
	for !b.fillTrash(steps) {
		steps = b.remaining()
	}
	for len(steps) > 0 {
		b.edit(dueIn(steps[0].path, steps))
		steps = b.remaining()
	}
}

// remaining returns the steps that are left, and gives up on the items that cannot go on.
func (b *batch) remaining() []step {
	for slices.ContainsFunc(b.items, (*item).pending) {
		steps, blocked := b.plan()
		if len(blocked) == 0 {
			return steps
		}
		for it, err := range blocked {
			b.giveUp(it, err)
		}
	}
	return nil
}

// giveUp fails an item. If someone else has had a later word on its cluster, it undoes the item's earlier edits.
func (b *batch) giveUp(it *item, err error) {
	it.Err = err
	if !errors.Is(err, ErrChanged) && !errors.Is(err, ErrSpared) {
		return
	}
	_, _, undoErr := putBack(nil, it.Removed)
	if undoErr == nil {
		undoErr = guard.ReinstateAll(b.paths, it.ContextNames())
	}
	it.Removed, it.Err = nil, errors.Join(err, undoErr)
}

// fillTrash tries the steps with no write, and saves what they would take. So a cluster with an entry
// in a file that cannot be edited keeps them all. It reports false if it has failed an item.
func (b *batch) fillTrash(steps []step) bool {
	var all []step
	for _, path := range filesOf(steps) {
		var made []step
		err := kubeconfig.Preview(path, func(d *kubeconfig.Document) (err error) {
			now, _ := b.plan(d.File)
			made, err = b.apply(d, stepsIn(path, now))
			return err
		})
		if err != nil {
			fail(stepsIn(path, steps), err)
			return false
		}
		all = append(all, made...)
	}
	if err := b.save(all); err != nil {
		fail(slices.DeleteFunc(all, func(s step) bool { return s.entry.Kind == "" }), err)
		return false
	}
	return true
}

// edit makes the steps of one file. It plans them afresh, because other programs write too.
func (b *batch) edit(steps []step) {
	path := steps[0].path
	var made []step
	_, err := kubeconfig.Edit(path, func(d *kubeconfig.Document) (err error) {
		now, _ := b.plan(d.File)
		if made, err = b.apply(d, dueIn(path, now)); err != nil {
			return err
		}
		return b.save(made)
	})
	if err != nil {
		fail(steps, err)
		return
	}
	for _, s := range made {
		for _, it := range s.items {
			if s.entry.Kind != "" {
				it.Removed = append(it.Removed, s.entry)
			}
			it.done = it.done || s.kind == kubeconfig.KindCluster
		}
	}
}

// apply makes steps in d, and returns them with the entries that they took.
func (b *batch) apply(d *kubeconfig.Document, steps []step) ([]step, error) {
	for i, s := range steps {
		switch it := s.items[0]; {
		case it.Action == Refresh:
			d.Fail(d.Refresh(s.name, it.Signs.Successor))
		case s.kind == "":
			d.Fail(guard.LeavePlaceholder(d, b.kguard))
		default:
			steps[i].entry = d.Take(s.kind, s.name)
		}
		if err := d.Err(); err != nil {
			return nil, stepError{err, s}
		}
	}
	guard.DropPlaceholder(d)
	return steps, nil
}

// stepError is the failure of one step, which need not hold up the others in its file.
type stepError struct {
	error
	step step
}

// fail ends the items of these steps, or those of the one step that err is about.
func fail(steps []step, err error) {
	if one, ok := errors.AsType[stepError](err); ok {
		steps, err = []step{one.step}, one.error
	}
	for _, s := range steps {
		for _, it := range s.items {
			it.Err = err
		}
	}
}

// save puts in the trash the entries that it does not have yet. One that several items share is in the record of each.
func (b *batch) save(made []step) error {
	unsaved := map[*item][]kubeconfig.Entry{}
	for _, s := range made {
		for _, it := range s.items {
			if s.entry.Kind != "" && !slices.Contains(it.record.Entries, s.entry) {
				unsaved[it] = append(unsaved[it], s.entry)
			}
		}
	}
	if len(unsaved) == 0 {
		return nil
	}
	var records []store.Removal
	for it, entries := range unsaved {
		record := it.record
		record.Entries = union(entries, record.Entries)
		records = append(records, record)
	}
	if err := b.trash(records); err != nil {
		return err
	}
	for it, entries := range unsaved {
		it.record.Entries = union(entries, it.record.Entries)
	}
	return nil
}
