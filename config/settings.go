// Package config owns what users tell kguard. That is the settings, from their file
// and from KGUARD_* variables, and the pins in .kguard.yaml.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/viper"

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
	data, err := safefile.ReadFile(path, maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !safefile.Includes([]string{os.DevNull}, path) {
		return Settings{}, fmt.Errorf("settings %w", err)
	}
	v, err := readSettings(path, data)
	if err != nil {
		return Settings{}, err
	}
	v.SetEnvPrefix("KGUARD")
	v.AutomaticEnv()
	s := Settings{ClustersFrom: path}
	for _, d := range defaults {
		v.SetDefault(d.key, d.value)
		for _, text := range valuesOf(v, d.key) {
			if err := d.read(&s, strings.TrimSpace(text)); err != nil {
				return Settings{}, fmt.Errorf("%s is %q: %w", source(path, d.key), text, err)
			}
		}
	}
	if os.Getenv("KGUARD_CLUSTER") != "" {
		s.ClustersFrom = "KGUARD_CLUSTER"
	}
	return s, nil
}

// valuesOf returns the list that the file has for a key, or else the one text of its variable or default.
func valuesOf(v *viper.Viper, key string) []string {
	if list, ok := v.Get(key).([]string); ok {
		return list
	}
	return []string{v.GetString(key)}
}

// readSettings returns what the file says, without variables or defaults.
func readSettings(path string, data []byte) (*viper.Viper, error) {
	v := viper.NewWithOptions(viper.WithDecoderRegistry(settingsDecoder{path}))
	v.SetConfigType("yaml")
	if err := v.ReadConfig(bytes.NewReader(data)); err != nil {
		return nil, fmt.Errorf("settings %w", errors.Unwrap(err))
	}
	return v, nil
}

// settingsDecoder gives viper each value as it is spelled. Viper's own would read a cluster
// called 1.10 as 1.1, and has no line for an unknown key.
type settingsDecoder struct{ path string }

func (s settingsDecoder) Decoder(string) (viper.Decoder, error) { return s, nil }

const wantSettings = `settings, such as "mode: warn"`

// Decode gives each key a list of texts.
func (s settingsDecoder) Decode(data []byte, into map[string]any) error {
	doc, err := parseDocument(s.path, data)
	if err != nil {
		return err
	}
	var keys []string
	for _, d := range defaults {
		keys = append(keys, d.key)
	}
	fields, err := doc.fields(doc.top, wantSettings)
	seen := map[string]bool{}
	for _, f := range fields {
		key := strings.ToLower(f.name)
		if !slices.Contains(keys, key) {
			return doc.unknownKey(f, keys)
		}
		if seen[key] {
			return doc.errorAt(f.line, "key %q appears twice", key)
		}
		seen[key] = true
		var texts []string
		for _, item := range items(f.value) {
			var text string
			if item.Decode(&text) != nil {
				return doc.errorAt(item.Line, "%s wants a value or a list of values", key)
			}
			texts = append(texts, text)
		}
		if len(texts) > 1 && key != "cluster" && key != protectedKey {
			return doc.errorAt(f.line, "%s wants one value", key)
		}
		if strings.TrimSpace(strings.Join(texts, "")) != "" {
			into[key] = texts
		}
	}
	return err
}
