package service

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// setOnly leaves the process with no other variable that has a value.
func setOnly(t *testing.T, variables map[string]string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
	}
	for name, value := range variables {
		t.Setenv(name, value)
	}
}

func TestEnvironment(t *testing.T) {
	dir := t.TempDir()
	setOnly(t, map[string]string{
		"HOME": "/home/a", "XDG_STATE_HOME": "/state", "XDG_CONFIG_HOME": "ignored",
		"PATH":       "/opt/bin:.::node_modules/.bin:/bin",
		"KUBECONFIG": "one::/two:~/three", "KUBE_CONFIG_PATHS": "~/one:two", "AWS_CONFIG_FILE": "~/a:b",
		"AWS_PROFILE": "me@work", "KGUARD_SWEEP_INTERVAL": "1m", "http_proxy": "proxy:3128",

		"HTTPS_PROXY": "me:pass/word@proxy:3128", "AWS_ENDPOINT_URL": "https://aws.test/?key=1",
		"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "AWS_SESSION_TOKEN": "token", "KUBE_TOKEN": "token",
		"KGUARD_CLUSTER": "dev", "KGUARD_TF_DIR": "/root", "KGUARD_MODE": "off", "KGUARD_PULLING": "secret",
	})
	t.Chdir(dir)
	variables, withheld, err := Environment()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, v := range variables {
		got[v.Name] = v.Value
	}
	want := map[string]string{
		"HOME": "/home/a", "XDG_STATE_HOME": "/state", "PATH": "/opt/bin:/bin",
		"KUBECONFIG": dir + "/one:/two:" + dir + "/~/three", "KUBE_CONFIG_PATHS": "/home/a/one:" + dir + "/two",
		"AWS_CONFIG_FILE": "/home/a/a:b", "AWS_PROFILE": "me@work", "KGUARD_SWEEP_INTERVAL": "1m", "http_proxy": "proxy:3128",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if want := []string{"AWS_ENDPOINT_URL", "HTTPS_PROXY", "AWS_ACCESS_KEY_ID"}; !slices.Equal(withheld, want) {
		t.Errorf("withheld %q, want %q", withheld, want)
	}
}

func TestAColonInTheDirectoryDoesNotSplitAKubeconfig(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a:b")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	setOnly(t, map[string]string{"KUBECONFIG": "config"})
	t.Chdir(dir)
	if _, _, err := Environment(); err == nil || !strings.Contains(err.Error(), "KUBECONFIG: "+dir+"/config has a colon") {
		t.Errorf("got %v", err)
	}
}
