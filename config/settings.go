// Package config owns what users tell kguard. That is the settings, from their file
// and from KGUARD_* variables, and the pins in .kguard.yaml.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/internal/store/safefile"
)

// Mode says what follows from a verdict against a request.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce" // refuse
	Warn    Mode = "warn"    // say it, record it, and issue anyway
	Off     Mode = "off"     // judge nothing
)

// Settings are the settings in force.
type Settings struct {
	Mode Mode
	// Clusters are the intended clusters, as the user named them.
	Clusters []string
	// ClustersFrom is the variable or the file that named them.
	ClustersFrom string
	// TFDir is a root whose state is the intent.
	TFDir string
	// DNSServer is the address and port to ask in place of the system's resolver.
	DNSServer string
	// RefuseFirstUse demands a pin of a root that gives no evidence.
	RefuseFirstUse bool
	// TerraformBinary reads a root's state when no run is there to say which does.
	TerraformBinary string
	// PullTimeout bounds a state pull.
	PullTimeout time.Duration
	// TokenCache keeps EKS tokens between calls.
	TokenCache bool
	// SweepInterval is how often the daemon checks every cluster.
	SweepInterval time.Duration
	// Protected are names, ARNs and URLs of clusters that take a deliberate step, or patterns of them.
	Protected []string
	// Log is a file that each step of a verdict is added to.
	Log string
	// DaemonCredentialProcess lets the daemon run an AWS profile's credential_process.
	DaemonCredentialProcess bool
}

// Source names the variable, or the file and the key, that a setting comes from.
func Source(key string) string { return source(settingsFile(), key) }

func variableOf(key string) string { return "KGUARD_" + strings.ToUpper(key) }

func source(file, key string) string {
	if variable := variableOf(key); os.Getenv(variable) != "" {
		return variable
	}
	return fmt.Sprintf("settings %s: %s", file, key)
}

// Load returns the settings in force. KGUARD_MODE=off is the way out of every
// fault, so with it no other setting is an error.
func Load() (Settings, error) {
	s, err := load(settingsFile())
	if err != nil && strings.EqualFold(strings.TrimSpace(os.Getenv("KGUARD_MODE")), string(Off)) {
		return Settings{Mode: Off}, nil
	}
	return s, err
}

func settingsFile() string {
	dir := safefile.BaseDir("XDG_CONFIG_HOME", ".config")
	if dir == os.DevNull {
		return dir
	}
	return filepath.Join(dir, "kguard", "config.yaml")
}

func load(path string) (Settings, error) {
	written := map[string]string{}
	data, err := safefile.ReadFile(path, maxFile)
	if err == nil {
		err = parseSettings(path, data, written)
	} else if errors.Is(err, fs.ErrNotExist) || safefile.Includes([]string{os.DevNull}, path) {
		err = nil
	}
	if err != nil {
		return Settings{}, fmt.Errorf("settings %w", err)
	}
	s := Settings{ClustersFrom: path}
	for _, d := range defaults {
		text := cmp.Or(os.Getenv(variableOf(d.key)), written[d.key], d.value)
		if err := d.read(&s, strings.TrimSpace(text)); err != nil {
			return Settings{}, fmt.Errorf("%s is %q: %w", source(path, d.key), text, err)
		}
	}
	if os.Getenv("KGUARD_CLUSTER") != "" {
		s.ClustersFrom = "KGUARD_CLUSTER"
	}
	return s, nil
}

// parseSettings takes each value as it is spelled, so that a cluster called 1.10 does not become 1.1.
func parseSettings(path string, data []byte, into map[string]string) error {
	f, err := parseYAML(path, data)
	if err != nil || f.top == nil {
		return err
	}
	fields, err := f.entries(f.top, `settings, such as "mode: warn"`)
	seen := map[string]bool{}
	for _, e := range fields {
		key := strings.ToLower(e.name)
		if !slices.ContainsFunc(defaults, func(d setting) bool { return d.key == key }) {
			return f.errorAt(e.key.Line, "unknown key %.60q", e.name)
		}
		if seen[key] {
			return f.errorAt(e.key.Line, "key %q appears twice", key)
		}
		var texts []string
		if e.value.Decode(&texts) != nil {
			if texts = []string{""}; e.value.Decode(&texts[0]) != nil {
				return f.errorAt(e.value.Line, "%s wants a value or a list of values", key)
			}
		}
		if seen[key] = true; strings.TrimSpace(strings.Join(texts, "")) != "" {
			into[key] = strings.Join(texts, ",")
		}
	}
	return err
}
