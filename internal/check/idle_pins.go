package check

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"kguard/config"
	"kguard/internal/terraform"
)

// idlePins returns a note for each pin, in a file at or below top, whose path matches no root.
func idlePins(top string, roots []terraform.Found) ([]string, error) {
	below := map[string][]string{}
	for _, root := range roots {
		for dir := root.Dir; len(dir) >= len(top) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			below[dir] = append(below[dir], root.Dir)
		}
	}
	notes := []string{}
	for _, dir := range slices.Sorted(maps.Keys(below)) {
		pins, err := config.IdlePins(dir, below[dir])
		if err != nil {
			return nil, err
		}
		for _, pin := range pins {
			notes = append(notes, fmt.Sprintf("%s:%d: the pin for %s matches no root", from(top, pin.File), pin.Line, pin.Path))
		}
	}
	return notes, nil
}
