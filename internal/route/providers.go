package route

import (
	"slices"
	"strings"
)

// Provider is how one provider, in some of its versions, picks its cluster.
type Provider struct {
	Type string
	// UpTo is the last major version that the row is for, or 0 for all that no earlier row has.
	UpTo int
	// Resources are the prefixes of the resource and data source types that talk to a cluster.
	Resources []string
	// Block is the nested block or object that has the arguments, if they are not at the top.
	Block string
	Arguments

	// Files says where it looks for its kubeconfig, in its own order: an argument, a $VARIABLE or a default.
	Files []string
	// Joins is set if it merges Paths into the one file that comes before them in that order.
	Joins bool
	// ExecAlone is set if it reads no kubeconfig once it has a token command of its own.
	ExecAlone bool
	// FindsContext is set if it looks for the context that it is given even with no kubeconfig, and then fails.
	FindsContext bool
	// VariablesWin is set if, for a kubernetes_manifest, its variables beat the arguments of its block.
	VariablesWin bool
	// NeverInPod is set if it does not fall back on a pod's service account.
	NeverInPod bool
}

// Arguments are the names of a provider's arguments. Each may have a $VARIABLE that it falls back on.
type Arguments struct {
	Host, Context, ContextCluster, ContextUser Argument
	Token, Certificate, Proxy                  Argument
	// Load can switch the kubeconfig off, Raw is one written out, and InCluster asks for the pod's account.
	Load, Raw, InCluster Argument
	Path, Paths          string
}

// Argument is an argument's name, and its variable.
type Argument struct{ Name, Variable string }

var usual = Arguments{
	Host: Argument{"host", "KUBE_HOST"}, Context: Argument{"config_context", "KUBE_CTX"},
	ContextCluster: Argument{"config_context_cluster", "KUBE_CTX_CLUSTER"}, ContextUser: Argument{"config_context_auth_info", "KUBE_CTX_AUTH_INFO"},
	Token: Argument{"token", "KUBE_TOKEN"}, Certificate: Argument{"client_certificate", "KUBE_CLIENT_CERT_DATA"},
	Proxy: Argument{"proxy_url", "KUBE_PROXY_URL"}, Path: "config_path", Paths: "config_paths",
}

// loadsUnasked is for those that read a kubeconfig unless they are told not to.
func loadsUnasked() Arguments {
	a := usual
	a.Load = Argument{"load_config_file", "KUBE_LOAD_CONFIG_FILE"}
	return a
}

const (
	defaultKubeconfig = "~/.kube/config"
	// fileList is the only variable that a provider splits. To them even KUBECONFIG is one path.
	fileList = "$KUBE_CONFIG_PATHS"
)

var (
	earlyFiles = []string{"config_path", "$KUBE_CONFIG", "$KUBECONFIG", defaultKubeconfig}
	usualFiles = []string{"config_path", "$KUBE_CONFIG_PATH", "config_paths", fileList}
)

// providers is the table. The first row that fits counts.
var providers = []Provider{
	{Type: "kubernetes", UpTo: 1, Resources: []string{"kubernetes_"}, Arguments: loadsUnasked(), Files: earlyFiles},
	{Type: "kubernetes", UpTo: 2, Resources: []string{"kubernetes_"}, Arguments: usual, Files: usualFiles, FindsContext: true, VariablesWin: true},
	{Type: "kubernetes", Resources: []string{"kubernetes_"}, Arguments: usual, Files: usualFiles, FindsContext: true},
	{Type: "helm", UpTo: 1, Resources: []string{"helm_release"}, Block: "kubernetes", Arguments: loadsUnasked(), Files: earlyFiles},
	{Type: "helm", UpTo: 2, Resources: []string{"helm_release"}, Block: "kubernetes", Arguments: usual, Files: usualFiles},
	{
		Type: "helm", Resources: []string{"helm_release"}, Block: "kubernetes", Arguments: usual,
		Files: []string{fileList, "config_path", "$KUBE_CONFIG_PATH", "config_paths"}, Joins: true,
	},
	{
		// Both gavinbunney's and alekc's. The default leaves config_paths no turn.
		Type: "kubectl", Resources: []string{"kubectl_manifest", "kubectl_server_version"}, Arguments: loadsUnasked(),
		Files: []string{"config_path", "$KUBE_CONFIG", "$KUBECONFIG", "$KUBE_CONFIG_PATH", defaultKubeconfig}, ExecAlone: true,
	},
	{
		// Only its files can come from the environment.
		Type: "flux", Resources: []string{"flux_bootstrap_git"}, Block: "kubernetes", Files: usualFiles,
		Arguments: Arguments{
			Host: Argument{Name: "host"}, Context: Argument{Name: "config_context"},
			ContextCluster: Argument{Name: "config_context_cluster"}, ContextUser: Argument{Name: "config_context_auth_info"},
			Token: Argument{Name: "token"}, Certificate: Argument{Name: "client_certificate"},
			Proxy: Argument{Name: "proxy_url"}, Path: "config_path", Paths: "config_paths",
		},
	},
	{
		Type: "kustomization", Resources: []string{"kustomization_resource"},
		Arguments: Arguments{
			Context: Argument{"context", "KUBECONFIG_CONTEXT"}, Raw: Argument{Name: "kubeconfig_raw"},
			InCluster: Argument{Name: "kubeconfig_incluster"}, Path: "kubeconfig_path",
		},
		Files: []string{"kubeconfig_path", "$KUBECONFIG_PATH"}, NeverInPod: true,
	},
}

// ProviderOf returns the row for a provider's type and major version, which is 0 for the latest.
func ProviderOf(kind string, major int) (Provider, bool) {
	for _, p := range providers {
		if p.Type == kind && (p.UpTo == 0 || major != 0 && major <= p.UpTo) {
			return p, true
		}
	}
	return Provider{}, false
}

// Reaches reports whether a resource type talks to a cluster.
func Reaches(resourceType string) bool {
	return slices.ContainsFunc(providers, func(p Provider) bool { return Serves(p.Type, resourceType) })
}

// Serves reports whether a resource type is one of those by which a kind of provider talks to a cluster.
func Serves(kind, resourceType string) bool {
	p, _ := ProviderOf(kind, 0)
	return slices.ContainsFunc(p.Resources, func(prefix string) bool { return strings.HasPrefix(resourceType, prefix) })
}

// At returns where in the provider's block an argument is.
func (p Provider) At(names ...string) []string {
	if p.Block == "" {
		return names
	}
	return append([]string{p.Block}, names...)
}
