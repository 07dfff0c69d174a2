package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"kguard/internal/safefile"
)

// values are the settings as users write them. Each type checks its own text.
type values struct {
	Mode                    mode     `mapstructure:"mode"`
	Cluster                 names    `mapstructure:"cluster"`
	TFDir                   filePath `mapstructure:"tf_dir"`
	DNSServer               resolver `mapstructure:"dns_server"`
	FirstUse                firstUse `mapstructure:"first_use"`
	TerraformBinary         filePath `mapstructure:"terraform_binary"`
	PullTimeout             duration `mapstructure:"pull_timeout"`
	TokenCache              boolean  `mapstructure:"token_cache"`
	SweepInterval           duration `mapstructure:"sweep_interval"`
	DaemonCredentialProcess boolean  `mapstructure:"daemon_credential_process"`
	Log                     filePath `mapstructure:"log"`
	Protected               names    `mapstructure:"protected"`
}

type setting struct{ key, value string }

// defaults has every key, in the order of the reference.
var defaults = []setting{
	{"mode", "enforce"}, {"cluster", ""}, {"tf_dir", ""}, {"dns_server", ""}, {"first_use", "trust"}, {"terraform_binary", ""},
	{"pull_timeout", "30s"}, {"token_cache", "true"}, {"sweep_interval", "15m"}, {"daemon_credential_process", "false"},
	{"log", ""}, {protectedKey, ""},
}

type (
	mode     string
	firstUse string
	names    []string
	filePath string
	resolver string
	duration time.Duration
	boolean  bool
)

func trimmed(text []byte) string { return strings.TrimSpace(string(text)) }

func oneOf[T ~string](into *T, text []byte, choices ...string) error {
	if *into = T(strings.ToLower(trimmed(text))); !slices.Contains(choices, string(*into)) {
		return fmt.Errorf("want one of %s", strings.Join(choices, ", "))
	}
	return nil
}

func (m *mode) UnmarshalText(text []byte) error     { return oneOf(m, text, "enforce", "warn", "off") }
func (f *firstUse) UnmarshalText(text []byte) error { return oneOf(f, text, "trust", "refuse") }

func (n *names) UnmarshalText(text []byte) error {
	for name := range strings.SplitSeq(string(text), ",") {
		if name = strings.TrimSpace(name); name != "" {
			*n = append(*n, name)
		}
	}
	if len(*n) == 0 && trimmed(text) != "" {
		return errors.New("want names, ARNs or URLs, separated by commas")
	}
	return nil
}

func (p *filePath) UnmarshalText(text []byte) error {
	*p = filePath(safefile.ExpandHome(trimmed(text)))
	return nil
}

func (r *resolver) UnmarshalText(text []byte) error {
	if *r = resolver(trimmed(text)); net.ParseIP(string(*r)) != nil {
		*r = resolver(net.JoinHostPort(string(*r), "53"))
	}
	if _, err := netip.ParseAddrPort(string(*r)); err != nil && *r != "" {
		return errors.New("want an IP address, with or without a port")
	}
	return nil
}

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(trimmed(text))
	if *d = duration(parsed); err != nil || parsed <= 0 {
		return errors.New("want a duration such as 30s")
	}
	return nil
}

func (b *boolean) UnmarshalText(text []byte) error {
	word := strings.ToLower(trimmed(text))
	if *b = boolean(slices.Contains([]string{"true", "yes", "on", "1"}, word)); !bool(*b) && !slices.Contains([]string{"false", "no", "off", "0"}, word) {
		return errors.New("want true or false")
	}
	return nil
}
