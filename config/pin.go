package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kguard/internal/store/safefile"
)

// Pin is an entry of a pins file. Its Path, Workspace and Backend values are patterns.
type Pin struct {
	// Path is relative to the file. A Workspace or Backend that is empty stands for any.
	Path, Workspace string
	Backend         map[string]string
	// Clusters are ARNs or URLs.
	Clusters []string
	// BindsAll is bind: all.
	BindsAll bool

	File string
	Line int
}

// Place is what a pin is looked up for.
type Place struct {
	// Dir is absolute.
	Dir, Workspace string
	// Backend has the backend's settings, and AtInit the names of those that init or the environment has chosen.
	Backend map[string]string
	AtInit  []string
}

// The directories that Terragrunt makes, and throws away.
const (
	stackDir = ".terragrunt-stack"
	cacheDir = ".terragrunt-cache"
)

// Where is the pin's file and line.
func (p Pin) Where() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// String says what the pin is for.
func (p Pin) String() string {
	parts := []string{p.Path}
	if p.Workspace != "" {
		parts = append(parts, "workspace "+p.Workspace)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Backend)) {
		parts = append(parts, "backend "+name+" "+p.Backend[name])
	}
	return strings.Join(parts, ", ")
}

// Lists reports whether the pin's path matches a directory. That of a stack also matches the units that are made from it.
func (p Pin) Lists(dir string) bool {
	rel, err := filepath.Rel(filepath.Dir(p.File), dir)
	if err != nil || !filepath.IsLocal(rel) {
		return false
	}
	return lists(p.Path, rel) || lists(strings.ToLower(p.Path), strings.ToLower(rel)) && safefile.IgnoresCase(filepath.Dir(p.File), rel)
}

// Idle reports whether the pin has no effect, with roots in these directories.
// One that binds all may be for a directory of charts or scripts.
func (p Pin) Idle(roots []string) bool {
	return len(p.Clusters) > 0 && !p.BindsAll && !slices.ContainsFunc(roots, p.Lists)
}

func lists(pattern, rel string) bool {
	if stack, _, isUnit := strings.Cut("./"+rel, "/"+stackDir+"/"); isUnit &&
		(matchesPath(pattern, filepath.Clean(stack)) || matchesPath(pattern, strings.ReplaceAll(rel, stackDir+"/", ""))) {
		return true
	}
	return matchesPath(pattern, rel)
}

func matchesPath(pattern, rel string) bool {
	return doublestar.MatchUnvalidated(pattern, rel) && (rel != "." || pattern == "." || pattern == "**")
}

// matchesName is for a workspace, a setting or a cluster, in which * stands for slashes too.
func matchesName(pattern, name string) bool {
	flat := strings.NewReplacer("/", "\x00")
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(flat.Replace(pattern), flat.Replace(name))
}

func (p Pin) isFor(at Place) bool {
	for name, pattern := range p.Backend {
		if value, set := at.Backend[name]; !set || !matchesName(pattern, value) {
			return false
		}
	}
	return (p.Workspace == "" || matchesName(p.Workspace, at.Workspace)) && p.Lists(at.Dir)
}

// IsOnlyFor reports whether the pin is for this very root, workspace and, where init chooses it, backend.
func (p Pin) IsOnlyFor(at Place) bool {
	rel, _ := filepath.Rel(filepath.Dir(p.File), at.Dir)
	return strings.EqualFold(literal(p.Path), rel) && p.Lists(at.Dir) && literal(p.Workspace) == at.Workspace &&
		!slices.ContainsFunc(at.AtInit, func(name string) bool { return literal(p.Backend[name]) != at.Backend[name] })
}

func (p Pin) clone() Pin {
	p.Backend = maps.Clone(p.Backend)
	p.Clusters = slices.Clone(p.Clusters)
	return p
}

func (p Pin) selectsAs(other Pin) bool {
	return p.Path == other.Path && p.Workspace == other.Workspace && maps.Equal(p.Backend, other.Backend)
}

func (p Pin) equal(other Pin) bool {
	return p.selectsAs(other) && p.BindsAll == other.BindsAll && slices.Equal(p.Clusters, other.Clusters)
}

// writtenOut bounds the size of a pattern with each choice in its {a,b} groups spelled out, which
// is what the matcher does. It stops counting once that is past maxFile.
func writtenOut(pattern string) safefile.Size {
	size := safefile.Size(len(pattern))
	var choices []safefile.Size // of each group that is open
	for i := 0; i < len(pattern) && size <= maxFile; i++ {
		switch last := len(choices) - 1; {
		case pattern[i] == '\\':
			i++
		case pattern[i] == '{':
			choices = append(choices, 1)
		case pattern[i] == ',' && last >= 0:
			choices[last]++
		case pattern[i] == '}' && last >= 0:
			size *= max(choices[last], 2) // a group of one costs a copy too
			choices = choices[:last]
		}
	}
	return size
}

// checkPattern takes the size that the patterns before this one in its file have when written out.
func checkPattern(pattern string, before safefile.Size) error {
	if !doublestar.ValidatePattern(pattern) {
		return errors.New("the pattern has a bracket or a brace that is not closed")
	}
	if before+writtenOut(pattern) > maxFile {
		return fmt.Errorf("the pattern %w", safefile.Past("%s for a file's patterns once their {a,b} groups are written out", maxFile))
	}
	return nil
}

const special = `*?[]{}\`

// quoted returns the pattern that matches text alone.
func quoted(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if strings.ContainsRune(special, r) {
			pattern.WriteByte('\\')
		}
		pattern.WriteRune(r)
	}
	return pattern.String()
}

// literal undoes quoted. It returns "" for a pattern that matches more than one text.
func literal(pattern string) string {
	var text strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped || !strings.ContainsRune(special, r):
			text.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		default:
			return ""
		}
	}
	return text.String()
}
