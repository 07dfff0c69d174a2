package config

import (
	"os"
	"path/filepath"
	"strings"
)

// Slip is a file that kguard does not read, for want of one letter in its name.
type Slip struct{ Path, Want string }

func (s Slip) String() string {
	return s.Path + " is not read; kguard looks for " + filepath.Base(s.Want)
}

// Misnamed returns the settings file, and the pins files at and above a directory, that end in .yml.
func Misnamed(dir string) (slips []Slip) {
	wanted := []string{settingsFile()}
	for dir := range upwards(dir) {
		wanted = append(wanted, filepath.Join(dir, pinsName))
	}
	for _, want := range wanted {
		path := strings.TrimSuffix(want, ".yaml") + ".yml"
		if _, err := os.Stat(path); err == nil {
			slips = append(slips, Slip{path, want})
		}
	}
	return slips
}
