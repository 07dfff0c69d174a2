package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"kguard/internal/store/safefile"
)

// A setting is a key, its default, and how each of its texts is read.
type setting struct {
	key, value string
	read       func(s *Settings, text string) error
}

// defaults has every key, in the order of the reference.
var defaults = []setting{
	{"mode", "enforce", func(s *Settings, text string) error { return oneOf(&s.Mode, text, Enforce, Warn, Off) }},
	{"cluster", "", func(s *Settings, text string) error { return names(&s.Clusters, text) }},
	{"tf_dir", "", func(s *Settings, text string) error { return filePath(&s.TFDir, text) }},
	{"dns_server", "", func(s *Settings, text string) error { return resolver(&s.DNSServer, text) }},
	{"first_use", "trust", func(s *Settings, text string) error {
		err := oneOf(&text, text, "trust", "refuse")
		s.RefuseFirstUse = text == "refuse"
		return err
	}},
	{"terraform_binary", "", func(s *Settings, text string) error { return filePath(&s.TerraformBinary, text) }},
	{"pull_timeout", "30s", func(s *Settings, text string) error { return duration(&s.PullTimeout, text) }},
	{"token_cache", "true", func(s *Settings, text string) error { return boolean(&s.TokenCache, text) }},
	{"sweep_interval", "15m", func(s *Settings, text string) error { return duration(&s.SweepInterval, text) }},
	{"daemon_credential_process", "false", func(s *Settings, text string) error { return boolean(&s.DaemonCredentialProcess, text) }},
	{"log", "", func(s *Settings, text string) error { return filePath(&s.Log, text) }},
	{protectedKey, "", func(s *Settings, text string) error { return names(&s.Protected, text) }},
}

func oneOf[T ~string](into *T, text string, choices ...T) error {
	*into = T(strings.ToLower(text))
	if slices.Contains(choices, *into) {
		return nil
	}
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return fmt.Errorf("want one of %s", strings.Join(words, ", "))
}

// splitNames splits at each comma that is not between the braces of a pattern.
func splitNames(texts ...string) (names []string) {
	for _, text := range texts {
		depth, start := 0, 0
		for i, r := range text {
			switch {
			case r == '{':
				depth++
			case r == '}':
				depth--
			case r == ',' && depth <= 0:
				names, start = append(names, strings.TrimSpace(text[start:i])), i+1
			}
		}
		names = append(names, strings.TrimSpace(text[start:]))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func names(into *[]string, text string) error {
	more := splitNames(text)
	*into = append(*into, more...)
	if len(more) == 0 && text != "" {
		return errors.New("want names, ARNs or URLs, separated by commas")
	}
	return nil
}

func filePath(into *string, text string) error {
	*into = safefile.ExpandHome(text)
	return nil
}

func resolver(into *string, text string) error {
	*into = text
	if text == "" {
		return nil
	}
	if net.ParseIP(text) != nil {
		*into = net.JoinHostPort(text, "53")
	}
	if _, err := netip.ParseAddrPort(*into); err != nil {
		return errors.New("want an IP address, with or without a port")
	}
	return nil
}

func duration(into *time.Duration, text string) (err error) {
	*into, err = time.ParseDuration(text)
	if err != nil || *into <= 0 {
		return errors.New("want a duration such as 30s")
	}
	return nil
}

func boolean(into *bool, text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		*into = true
	case "false", "no", "off", "0":
		*into = false
	default:
		return errors.New("want true or false")
	}
	return nil
}
