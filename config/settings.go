// Package config owns what users tell kguard. That is the settings, from their file
// and from KGUARD_* variables, and the pins in .kguard.yaml.
package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/viper"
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
	// DaemonCredentialProcess lets the daemon run an AWS profile's credential_process.
	DaemonCredentialProcess bool
}

// setting is a key, and how its value is checked and stored.
type setting struct {
	key string
	set func(s *Settings, value string) error
}

var settings = []setting{
	{"mode", func(s *Settings, value string) error {
		mode, err := oneOf(value, "enforce", "warn", "off")
		s.Mode = Mode(mode)
		return err
	}},
	{"cluster", func(s *Settings, value string) error {
		for name := range strings.SplitSeq(value, ",") {
			if name = strings.TrimSpace(name); name != "" {
				s.Clusters = append(s.Clusters, name)
			}
		}
		if len(s.Clusters) == 0 {
			return errors.New("want names, ARNs or URLs, separated by commas")
		}
		return nil
	}},
	{"tf_dir", func(s *Settings, value string) error {
		s.TFDir = value
		return nil
	}},
	{"dns_server", func(s *Settings, value string) error {
		if addr, err := netip.ParseAddr(value); err == nil {
			value = net.JoinHostPort(addr.String(), "53")
		}
		if _, err := netip.ParseAddrPort(value); err != nil {
			return errors.New("want an IP address, with or without a port")
		}
		s.DNSServer = value
		return nil
	}},
	{"first_use", func(s *Settings, value string) error {
		choice, err := oneOf(value, "trust", "refuse")
		s.RefuseFirstUse = choice == "refuse"
		return err
	}},
	{"terraform_binary", func(s *Settings, value string) error {
		s.TerraformBinary = value
		return nil
	}},
	{"pull_timeout", func(s *Settings, value string) (err error) {
		s.PullTimeout, err = duration(value)
		return err
	}},
	{"token_cache", func(s *Settings, value string) (err error) {
		s.TokenCache, err = boolean(value)
		return err
	}},
	{"sweep_interval", func(s *Settings, value string) (err error) {
		s.SweepInterval, err = duration(value)
		return err
	}},
	{"daemon_credential_process", func(s *Settings, value string) (err error) {
		s.DaemonCredentialProcess, err = boolean(value)
		return err
	}},
}

func boolean(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

func duration(value string) (time.Duration, error) {
	d, err := time.ParseDuration(value)
	if err != nil || d <= 0 {
		return 0, errors.New("want a duration such as 30s")
	}
	return d, nil
}

func oneOf(value string, choices ...string) (string, error) {
	if value = strings.ToLower(value); slices.Contains(choices, value) {
		return value, nil
	}
	return "", fmt.Errorf("want one of %s", strings.Join(choices, ", "))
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
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return os.DevNull
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "kguard", "config.yaml")
}

func load(path string) (Settings, error) {
	saved, err := readSettings(path)
	if err != nil {
		return Settings{}, fmt.Errorf("settings %w", err)
	}
	v := viper.New()
	for key, value := range saved {
		v.SetDefault(key, value)
	}
	v.SetEnvPrefix("KGUARD")
	v.AutomaticEnv()

	s := Settings{Mode: Enforce, TokenCache: true, PullTimeout: 30 * time.Second, SweepInterval: 15 * time.Minute, ClustersFrom: "KGUARD_CLUSTER"}
	if os.Getenv(s.ClustersFrom) == "" {
		s.ClustersFrom = path
	}
	for _, setting := range settings {
		value := strings.TrimSpace(v.GetString(setting.key))
		if value == "" {
			continue
		}
		if err := setting.set(&s, value); err != nil {
			if variable := "KGUARD_" + strings.ToUpper(setting.key); os.Getenv(variable) != "" {
				return Settings{}, fmt.Errorf("%s is %q: %w", variable, value, err)
			}
			return Settings{}, fmt.Errorf("settings %s: %s is %q: %w", path, setting.key, value, err)
		}
	}
	return s, nil
}
