package eks

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

// section is the settings under one heading of an AWS file.
type section map[string]string

func (s section) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { _, ok := s[key]; return ok })
}

// awsFiles is the two AWS files as the CLI reads them, by profile. It is what the SDK's
// reading is held to, and what the token cache goes by.
type awsFiles struct {
	config, credentials map[string]section
}

func configPath(env process.Env) string { return awsPath(env, "AWS_CONFIG_FILE", "~/.aws/config") }

func credentialsPath(env process.Env) string {
	return awsPath(env, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")
}

func readAWSFiles(env process.Env, read func(path string) ([]byte, error)) (awsFiles, error) {
	f := awsFiles{config: map[string]section{}, credentials: map[string]section{}}
	config, configErr := readINI(read, configPath(env))
	for _, s := range config {
		words, _ := shellquote.Split(s.name) // the CLI too passes over a heading that it cannot split
		switch {
		case s.name == "default":
			f.config[s.name] = s.section
		case len(words) == 2 && strings.HasPrefix(s.name, "profile"):
			f.config[words[1]] = s.section
		}
	}
	credentials, err := readINI(read, credentialsPath(env))
	for _, s := range credentials {
		f.credentials[s.name] = s.section
	}
	return f, cmp.Or(configErr, err)
}

// profile returns a profile's settings from both files, and whether either has it.
func (f awsFiles) profile(name string) (section, bool) {
	merged := section{}
	maps.Copy(merged, f.config[name])
	maps.Copy(merged, f.credentials[name])
	return merged, f.config[name] != nil || f.credentials[name] != nil
}

// chain returns a profile, and then those that the CLI takes its keys from.
func (f awsFiles) chain(name string) []string {
	names := []string{name}
	for f.cliSource(name, len(names) > 1).method == byRole {
		p, _ := f.profile(name)
		name = p["source_profile"]
		if name == "" || slices.Contains(names[1:], name) {
			break
		}
		names = append(names, name)
	}
	return names
}

// firstSet returns the first of the variables that is set. To the CLI an empty one is set.
func firstSet(env process.Env, names ...string) (string, bool) {
	for _, name := range names {
		if value, set := env.Lookup(name); set {
			return value, true
		}
	}
	return "", false
}

// awsPath expands ~ and variables, as the CLI does. No shell has done so for a kubeconfig's env.
func awsPath(env process.Env, variable, standard string) string {
	path, set := env.Lookup(variable)
	if !set {
		path = standard
	}
	return underHome(env, os.Expand(path, func(name string) string { return cmp.Or(env.Get(name), "$"+name) }))
}

func underHome(env process.Env, path string) string {
	if strings.HasPrefix(path, "~/") {
		return env.Get("HOME") + path[1:]
	}
	return path
}

type namedSection struct {
	name string
	section
}

// readINI reads a file in the dialect of Python's configparser. A missing one is empty.
func readINI(read func(path string) ([]byte, error), path string) ([]namedSection, error) {
	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the AWS settings: %w", err)
	}
	sections, err := parseINI(string(safefile.Decode(data)))
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return sections, nil
}

func parseINI(text string) ([]namedSection, error) {
	var (
		sections       []namedSection
		current        section
		key            string
		number, indent int
	)
	defaults, seen := section{}, map[string]bool{}
	for raw := range strings.Lines(text) {
		number++
		line := strings.TrimSpace(raw)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		depth := strings.Index(raw, line)
		if key != "" && depth > indent {
			current[key] += "\n" + line
			continue
		}
		indent = depth
		if end := strings.LastIndexByte(line, ']'); line[0] == '[' && end > 1 {
			name := line[1:end]
			if seen[name] {
				return nil, fmt.Errorf("line %d: the heading is there twice; remove one", number)
			}
			current, key = defaults, ""
			if name != "DEFAULT" {
				current, seen[name] = section{}, true
				sections = append(sections, namedSection{name, current})
			}
			continue
		}
		at := strings.IndexAny(line, "=:")
		if at < 1 || current == nil {
			return nil, fmt.Errorf("line %d: expected a [heading], or name = value under one", number)
		}
		key = strings.ToLower(strings.TrimSpace(line[:at]))
		if current.has(key) {
			return nil, fmt.Errorf("line %d: the setting is there twice; remove one", number)
		}
		current[key] = strings.TrimSpace(line[at+1:])
	}
	for _, s := range sections {
		for key, value := range defaults {
			if !s.has(key) {
				s.section[key] = value
			}
		}
	}
	return sections, nil
}
