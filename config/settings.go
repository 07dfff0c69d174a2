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

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"kguard/internal/safefile"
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

func source(file, key string) string {
	if variable := "KGUARD_" + strings.ToUpper(key); os.Getenv(variable) != "" {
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
	v := viper.NewWithOptions(viper.WithDecoderRegistry(settingsFormat{path}))
	for _, d := range defaults {
		v.SetDefault(d.key, d.value)
	}
	v.SetEnvPrefix("KGUARD")
	v.AutomaticEnv()
	v.SetConfigType("yaml")
	data, err := safefile.ReadFile(path, maxFile)
	if err == nil {
		err = errors.Unwrap(v.ReadConfig(bytes.NewReader(data)))
	} else if errors.Is(err, fs.ErrNotExist) || safefile.Includes([]string{os.DevNull}, path) {
		err = nil
	}
	if err != nil {
		return Settings{}, fmt.Errorf("settings %w", err)
	}
	var got values
	err = v.Unmarshal(&got, viper.DecodeHook(mapstructure.TextUnmarshallerHookFunc()))
	if bad, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		return Settings{}, fmt.Errorf("%s is %q: %w", source(path, bad.Name()), v.GetString(bad.Name()), bad.Unwrap())
	}
	s := Settings{
		Mode: Mode(got.Mode), Clusters: got.Cluster, ClustersFrom: path, TFDir: string(got.TFDir), DNSServer: string(got.DNSServer),
		RefuseFirstUse: got.FirstUse == "refuse", TerraformBinary: string(got.TerraformBinary), PullTimeout: time.Duration(got.PullTimeout),
		TokenCache: bool(got.TokenCache), SweepInterval: time.Duration(got.SweepInterval),
		DaemonCredentialProcess: bool(got.DaemonCredentialProcess), Log: string(got.Log), Protected: got.Protected,
	}
	if os.Getenv("KGUARD_CLUSTER") != "" {
		s.ClustersFrom = "KGUARD_CLUSTER"
	}
	return s, err
}

// settingsFormat is YAML in which each value counts as it is spelled, so that a cluster called 1.10 does not become 1.1.
type settingsFormat struct{ path string }

func (s settingsFormat) Decoder(string) (viper.Decoder, error) { return s, nil }

func (s settingsFormat) Decode(data []byte, into map[string]any) error {
	f, err := parseYAML(s.path, data)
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
