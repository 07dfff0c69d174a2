package config

import (
	"path/filepath"
	"slices"
	"strings"
)

// index files each pin under the directory that its path starts with, before any wildcard.
func (f *pinsFile) index() {
	f.under = map[string][]int{}
	for i, pin := range f.pins {
		dir := pin.Path
		if wild := strings.IndexAny(dir, special); wild >= 0 {
			dir = filepath.Dir(dir[:wild])
		}
		dir = strings.ToLower(filepath.Clean(dir))
		f.under[dir] = append(f.under[dir], i)
	}
}

// candidates returns, in order, the positions of the only pins that could list a directory.
func (f *pinsFile) candidates(dir string) (found []int) {
	rel, _ := filepath.Rel(filepath.Dir(f.path), dir) // Lists turns down what is not below the file
	rel = strings.ToLower(rel)
	for _, start := range []string{rel, strings.ReplaceAll(rel, stackDir+"/", "")} {
		for above := range upwards(start) {
			found = append(found, f.under[above]...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (f *pinsFile) lists(dir string) bool {
	return slices.ContainsFunc(f.candidates(dir), func(i int) bool { return f.pins[i].Lists(dir) })
}

// first returns the position of the pin that counts for a place, or the number of pins.
func (f *pinsFile) first(at Place) int {
	for _, i := range f.candidates(at.Dir) {
		if f.pins[i].isFor(at) {
			return i
		}
	}
	return len(f.pins)
}
