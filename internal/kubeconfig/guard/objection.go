package guard

import (
	"fmt"
	"path/filepath"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/kubeconfig"
)

// objection knows the tools that do not simply replace a guarded user, by how they write their own.
func objection(name string, u *clientcmdapi.AuthInfo) string {
	fromK3d := strings.HasPrefix(name, "admin@k3d-") // named as Talos names its own, but simply replaced
	fromAz := strings.HasPrefix(name, "clusterUser_") || strings.HasPrefix(name, "clusterAdmin_")
	const az = "az aks get-credentials stops at a guarded entry: give it --overwrite-existing"
	switch {
	case fromAz && filepath.Base(wrappedProgram(u.Exec)) == "kubelogin":
		return az + "; kubelogin convert-kubeconfig skips one: run kguard uninstall before it, and kguard install after"
	case fromAz:
		return az
	case strings.HasPrefix(name, "admin@") && !fromK3d && kubeconfig.HolderOf(u) != "":
		return "talosctl kubeconfig adds a renamed entry beside a guarded one: give it --force"
	}
	return ""
}

// CheckKuberc fails if kubectl would not run kguard for entries that work without it.
func (in Installer) CheckKuberc() error {
	const orElse = "; for a kubectl before 1.35, which ignores that, run this with KUBERC=off"
	switch k := kubeconfig.ReadKuberc(); {
	case k.Allows(in.Kguard):
	case k.Policy == kubeconfig.Allowlist:
		return fmt.Errorf(`%s does not let kubectl run kguard: add "- %s: %s" to its credentialPluginAllowlist`+orElse, k.Path, k.Key(), in.Kguard)
	case in.All:
		return fmt.Errorf("%s lets kubectl run no plugin: change its credentialPluginPolicy"+orElse, k.Path)
	}
	return nil
}
