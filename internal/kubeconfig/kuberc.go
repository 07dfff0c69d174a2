package kubeconfig

import (
	"cmp"
	"os"
	"os/exec"
	"slices"

	"sigs.k8s.io/yaml"

	"kguard/internal/store/safefile"
)

// Kuberc is what kubectl's preferences say of credential plugins. kubectl heeds that from 1.35 on.
type Kuberc struct {
	Path      string          `json:"-"`
	Policy    string          `json:"credentialPluginPolicy"`
	Allowlist []allowedPlugin `json:"credentialPluginAllowlist"`
}

// allowedPlugin has the key name in kubectl 1.35, and command from 1.36 on.
type allowedPlugin struct {
	Name    string `json:"name"`
	Command string `json:"command"`
}

// The policies under which kubectl does not run every plugin.
const (
	DenyAll   = "DenyAll"
	Allowlist = "Allowlist"
)

// ReadKuberc returns the preferences that kubectl would read. A file that does not parse sets no policy for kubectl either.
func ReadKuberc() Kuberc {
	k := Kuberc{Path: cmp.Or(os.Getenv("KUBERC"), safefile.ExpandHome("~/.kube/kuberc"))}
	if k.Path == "off" || os.Getenv("KUBECTL_KUBERC") == "false" {
		return Kuberc{}
	}
	data, err := safefile.ReadFile(k.Path, maxFile)
	if err != nil || yaml.Unmarshal(safefile.Decode(data), &k) != nil {
		return Kuberc{}
	}
	return k
}

// Allows reports whether kubectl would run a program. It compares paths as PATH gives them, and follows no link.
func (k Kuberc) Allows(program string) bool {
	if k.Policy != Allowlist {
		return k.Policy != DenyAll
	}
	path, _ := exec.LookPath(program)
	return slices.ContainsFunc(k.Allowlist, func(p allowedPlugin) bool {
		allowed := cmp.Or(p.Command, p.Name)
		found, err := exec.LookPath(allowed)
		return allowed == program || err == nil && found == path
	})
}

// Key is the key by which this file's allowlist names a program.
func (k Kuberc) Key() string {
	if slices.ContainsFunc(k.Allowlist, func(p allowedPlugin) bool { return p.Name != "" }) {
		return "name"
	}
	return "command"
}
