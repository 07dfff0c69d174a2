package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestLimitsAreNamed(t *testing.T) {
	clearEnv(t)
	for want, text := range map[string]string{
		"limit of 1 MiB":           strings.Repeat("#", maxBytes+1),
		"exceeded max depth":       "cluster: " + strings.Repeat("[", 20_000),
		"limit of 10000 keys":      strings.Repeat("a:\n", 100_000),
		"16 MiB once its aliases":  "cluster: [&a " + strings.Repeat("x", 16_000) + strings.Repeat(", *a", 1100) + "]",
		"kguard's limit of 16 MiB": "cluster: &a [*a]",
	} {
		path := save(t, pinsName, text)
		_, settingsErr := load(path)
		_, _, pinsErr := pinsFor(filepath.Dir(path), "default")
		for _, err := range []error{settingsErr, pinsErr} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
				t.Errorf("want %q, got %v", want, err)
			}
		}
	}
	const last = "\nmode: warn"
	if s, err := load(save(t, "config.yaml", strings.Repeat("#", maxBytes-len(last))+last)); err != nil || s.Mode != Warn {
		t.Errorf("at the limit: %+v, %v", s, err)
	}
}

func TestSettingsWaitForNoPipeOrDevice(t *testing.T) {
	clearEnv(t)
	fifo := filepath.Join(t.TempDir(), "config.yaml")
	noError(t, syscall.Mkfifo(fifo, 0o600))
	for _, path := range []string{fifo, "/dev/zero"} {
		if _, err := load(path); err == nil || !strings.Contains(err.Error(), path+" is not a regular file") {
			t.Errorf("%s: %v", path, err)
		}
	}
	if s, err := load(os.DevNull); err != nil || s.Mode != Enforce {
		t.Errorf("%s: %+v, %v", os.DevNull, s, err)
	}
}

func TestSettingsKeepTheirSpelling(t *testing.T) {
	clearEnv(t)
	s, err := load(save(t, "config.yaml", "cluster: [1.10, 007, 2024-01-01, 1e3]"))
	if err != nil || !slices.Equal(s.Clusters, []string{"1.10", "007", "2024-01-01", "1e3"}) {
		t.Errorf("%q, %v", s.Clusters, err)
	}
}
