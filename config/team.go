package config

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kguard/internal/yamledit"
)

// Team is what pins files add to the settings. It can only tighten them, so it is safe in a repository that was just cloned.
type Team struct {
	Protected []Protected
	// RequiresPins is where require_pins is set, if it is.
	RequiresPins string
}

// keyPattern passes over only those lines that are all comment, because a # further on could be in a value.
func keyPattern(names string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[\r\n])[ \t]*([^#\s][^\r\n]*)?\b(` + names + `)["']?\s*:`)
}

// teamKey takes in slips of the pen, which must not pass in silence.
var bindKey, teamKey = keyPattern("bind"), keyPattern(`prot\w*|require\S*`)

// TeamOf adds up the files at and above these directories.
func TeamOf(dirs ...string) (team Team, err error) {
	seen := map[string]bool{}
	for _, start := range dirs {
		for dir := range upwards(start) {
			path := filepath.Join(dir, pinsName)
			if seen[path] {
				break
			}
			seen[path] = true
			text, _ := readText(path) // most directories have none
			if text == nil || !text.mayHaveTeam() {
				continue
			}
			f, err := text.parse()
			if f == nil {
				return team, err
			}
			team.Protected = append(team.Protected, f.team.Protected...)
			if f.team.RequiresPins != "" {
				team.RequiresPins = f.team.RequiresPins
			}
		}
	}
	return team, nil
}

const wantProtected = "protected: want a list of ARNs, URLs, patterns, or names that are under clusters in this file"

// readTeam takes no bare name that the file does not explain: on a colleague's machine it would protect nothing.
func (p *pinsParser) readTeam(protected, requirePins *yaml.Node) error {
	if requirePins != nil {
		var required bool
		if isNull(requirePins) || yamledit.Resolve(requirePins).Decode(&required) != nil {
			return p.errorAt(requirePins.Line, "require_pins: want true or false")
		}
		if required {
			p.file.team.RequiresPins = Pin{File: p.path, Line: requirePins.Line}.Where()
		}
	}
	if protected == nil {
		return nil
	}
	for _, item := range items(protected) {
		entry := Protected{Name: yamledit.Resolve(item).Value, Where: Pin{File: p.path, Line: item.Line}.Where()}
		named, isNamed := p.file.names[entry.Name]
		isPattern, err := IsPattern(entry.Name)
		switch {
		case entry.Name == "":
			return p.errorAt(item.Line, wantProtected)
		case isNamed:
			entry.Called, entry.Name = entry.Name, named
		case err != nil:
			return p.errorAt(item.Line, "protected: a pattern has a bracket or a brace that is not closed")
		case isPattern && !strings.ContainsAny(entry.Name, " \t"):
			if _, err := p.readPattern(item); err != nil {
				return err
			}
		case checkCluster(entry.Name) == nil:
		case len(p.file.names) > 0:
			return p.errorAt(item.Line, "protected: unknown cluster name; the nearest under clusters is %.60q", nearest(entry.Name, slices.Sorted(maps.Keys(p.file.names))))
		default:
			return p.errorAt(item.Line, wantProtected)
		}
		p.file.team.Protected = append(p.file.team.Protected, entry)
	}
	return nil
}
