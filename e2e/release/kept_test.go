package release

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"kguard/config"
)

func releasedSurface(t *testing.T, dir string) []string {
	text, err := os.ReadFile(filepath.Join(dir, "surface.txt"))
	must(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func TestNothingIsGone(t *testing.T) {
	present := surface(t)
	eachRelease(t, func(t *testing.T, dir string) {
		for _, line := range releasedSurface(t, dir) {
			if !slices.Contains(present, line) {
				t.Errorf("gone or changed: %s", line)
			}
		}
	})
}

// settings has, for each key, a value other than the default, and what it does.
var settings = map[string]struct {
	value  string
	effect func(*config.Settings)
}{
	"mode":                      {"warn", func(s *config.Settings) { s.Mode = config.Warn }},
	"cluster":                   {"dev, prod", func(s *config.Settings) { s.Clusters = []string{"dev", "prod"} }},
	"tf_dir":                    {"/srv/infra", func(s *config.Settings) { s.TFDir = "/srv/infra" }},
	"dns_server":                {"127.0.0.1", func(s *config.Settings) { s.DNSServer = "127.0.0.1:53" }},
	"first_use":                 {"refuse", func(s *config.Settings) { s.RefuseFirstUse = true }},
	"terraform_binary":          {"tofu", func(s *config.Settings) { s.TerraformBinary = "tofu" }},
	"pull_timeout":              {"45s", func(s *config.Settings) { s.PullTimeout = 45 * time.Second }},
	"token_cache":               {"off", func(s *config.Settings) { s.TokenCache = false }},
	"sweep_interval":            {"1h", func(s *config.Settings) { s.SweepInterval = time.Hour }},
	"daemon_credential_process": {"yes", func(s *config.Settings) { s.DaemonCredentialProcess = true }},
	"log":                       {"/srv/kguard.log", func(s *config.Settings) { s.Log = "/srv/kguard.log" }},
	"protected":                 {"dev, prod-*", func(s *config.Settings) { s.Protected = []string{"dev", "prod-*"} }},
}

// TestSettings gives each released setting in the file, and then in its variable.
func TestSettings(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "KGUARD_") {
			t.Setenv(name, "")
		}
	}
	eachRelease(t, func(t *testing.T, dir string) {
		for _, line := range releasedSurface(t, dir) {
			if words := strings.Fields(line); words[0] == "setting" {
				t.Run(words[1], func(t *testing.T) { trySetting(t, words[1], words[2]) })
			}
		}
	})
}

func trySetting(t *testing.T, key, variable string) {
	setting, known := settings[key]
	if !known {
		t.Fatal("the test has no value for it")
	}
	want := config.Settings{Mode: config.Enforce, TokenCache: true, PullTimeout: 30 * time.Second, SweepInterval: 15 * time.Minute}
	setting.effect(&want)
	try := func(file, value string) {
		home := t.TempDir()
		t.Setenv("XDG_CONFIG_HOME", home)
		t.Setenv(variable, value)
		must(t, os.Mkdir(filepath.Join(home, "kguard"), 0o700))
		must(t, os.WriteFile(filepath.Join(home, "kguard", "config.yaml"), []byte(file), 0o600))
		got, err := config.Load()
		must(t, err)
		if want.ClustersFrom = got.ClustersFrom; !reflect.DeepEqual(got, want) {
			t.Errorf("the file %q and %s=%s give %+v, want %+v", file, variable, value, got, want)
		}
	}
	try(key+": "+setting.value+"\n", "")
	try("", setting.value)
}
