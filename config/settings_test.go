package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func clearEnv(t *testing.T) {
	for _, s := range defaults {
		t.Setenv("KGUARD_"+strings.ToUpper(s.key), "")
	}
}

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSettingsForms(t *testing.T) {
	clearEnv(t)
	for _, path := range []string{
		"testdata/settings-v1.yaml",
		save(t, "config.yaml", "\ufeffMode: WARN\r\ncluster: dev, hub\r\ntf_dir: /srv/infra # root\r\ndns_server: 127.0.0.1:53\r\n"),
		save(t, "config.yaml", `{"mode": "warn", "cluster": ["dev", "hub"], "tf_dir": "/srv/infra", "dns_server": "127.0.0.1"}`),
	} {
		s, err := load(path)
		if err != nil || s.Mode != Warn || !slices.Equal(s.Clusters, []string{"dev", "hub"}) || s.TFDir != "/srv/infra" || s.DNSServer != "127.0.0.1:53" {
			t.Errorf("%s: %+v, %v", path, s, err)
		}
	}
	if s, err := load(save(t, "config.yaml", "mode: off\n")); err != nil || s.Mode != Off {
		t.Errorf("off is not a boolean here: %+v, %v", s, err)
	}
}

func TestSettingsErrorsNameTheKey(t *testing.T) {
	clearEnv(t)
	for text, want := range map[string]string{
		"mdoe: warn":            `unknown key "mdoe"`,
		"mode: {a: b}":          ":1: mode wants a value",
		"mode: [warn, off]":     "mode wants one value",
		"mode: loud":            `mode is "loud"`,
		"dns_server: nope":      `dns_server is "nope"`,
		"mode: [":               "config.yaml:2: ",
		"cluster: [[dev]]":      "cluster wants a value",
		"mode: warn\nMode: off": `:2: key "mode" appears twice`,
	} {
		path := save(t, "config.yaml", text)
		if _, err := load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestPathsStartAtHomeAndSayWhereTheyCameFrom(t *testing.T) {
	clearEnv(t)
	t.Setenv("HOME", "/home/user")
	t.Setenv("KGUARD_TERRAFORM_BINARY", "~/bin/tofu")
	path := save(t, "config.yaml", "tf_dir: ~/infra\n")
	s, err := load(path)
	if err != nil || s.TFDir != "/home/user/infra" || s.TerraformBinary != "/home/user/bin/tofu" {
		t.Errorf("%+v, %v", s, err)
	}
	if dir, binary := source(path, "tf_dir"), source(path, "terraform_binary"); !strings.Contains(dir, path) || binary != "KGUARD_TERRAFORM_BINARY" {
		t.Errorf("they came from %q and %q", dir, binary)
	}
}

func TestAPatternKeepsItsCommas(t *testing.T) {
	clearEnv(t)
	for _, text := range []string{`protected: ["{dev,prod}", hub]`, `protected: "{dev,prod}, hub"`} {
		s, err := load(save(t, "config.yaml", text))
		if err != nil || len(s.Protected) != 2 || !s.Protections()[0].Matches("prod") || !s.Protections()[1].Matches("hub") {
			t.Errorf("%s: %q, %v", text, s.Protected, err)
		}
	}
}
