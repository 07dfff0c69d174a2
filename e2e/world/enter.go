package world

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kguard/e2e/standin"
)

// steering matches the variables with which a developer's shell would change what kguard sees.
var steering = regexp.MustCompile(`(?i)^(KGUARD_|KUBE|TF_|AWS_|XDG_|\w+_PROXY$)`)

// Enter is for tests that call a package in their own process. It makes a home with these
// files and its own DNS and AWS, and makes that the process's HOME and working directory.
func Enter(t *testing.T, files map[string]string) *standin.DNS {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(err)
	dns, err := standin.NewDNS("127.0.0.1:0")
	must(err)
	t.Cleanup(dns.Close)
	dns.Set(ControlName, Loopback)
	aws := standin.NewAWS()
	t.Cleanup(aws.Close)
	must(WriteProfiles(home, aws))

	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); steering.MatchString(name) {
			t.Setenv(name, "") // so that it comes back after the test
			must(os.Unsetenv(name))
		}
	}
	for _, variable := range Isolated(home, dns, aws) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	// The AWS SDK has taken its default paths from the real HOME, as the process started.
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(home, ".aws", "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(home, ".aws", "credentials"))
	t.Chdir(home)
	for name, text := range files {
		must(os.MkdirAll(filepath.Dir(name), 0o700))
		must(os.WriteFile(name, []byte(text), 0o600))
	}
	return dns
}
