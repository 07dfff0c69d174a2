package route

import (
	"path"
	"slices"
	"strings"

	"kguard/internal/cluster"
)

// Config is what a root's code says of clusters, with one run's variables. It holds no credential.
type Config struct {
	// Version changes with any of its files or variables. It is empty if that is not known.
	Version string `json:",omitempty"`
	// Clusters are its cluster resources and data sources.
	Clusters []Declared
	// Providers are the configurations that could be routes.
	Providers []Settings
	// Scripts is nil if it has none that may reach a cluster.
	Scripts *ScriptSettings
	// Others are the providers that may talk to a cluster, and that kguard does not know.
	Others []string `json:",omitempty"`
	// Sensitive is set if one of its texts is made from a sensitive variable.
	Sensitive bool `json:",omitempty"`
}

// ScriptSettings is what the text of a root's scripts shows.
type ScriptSettings struct {
	// Choice is Ambient if one of them certainly runs a client on the current context.
	Choice Choice
	// Helm is set if that is helm, and Switches if one of them changes the current context.
	Helm, Switches bool
	// Blocks are the addresses of the resources and data sources that run them.
	Blocks []string
}

// Value is what is certain of an argument.
type Value struct {
	// Set is false if it is absent, null or empty.
	Set bool `json:",omitempty"`
	// Empty is set for "", which unlike null keeps a provider from falling back on a variable.
	Empty bool `json:",omitempty"`
	// Texts is empty if the code alone does not give the value. It may then come From a cluster.
	Texts  []string `json:",omitempty"`
	From   *Source  `json:",omitempty"`
	Inputs []Input  `json:",omitempty"`
}

// Text returns the one value, or "" if that is not certain.
func (v Value) Text() string {
	if len(v.Texts) == 0 {
		return ""
	}
	return v.Texts[0]
}

// IsUnresolved reports whether it takes the values of resources, or of more variables, to know what it is.
func (v Value) IsUnresolved() bool { return v.Set && len(v.Texts) == 0 && v.From == nil }

// Source is an attribute of a resource or data source that a value is made from.
type Source struct {
	Address, Attribute string
	// Altered is set if the value is more than that alone.
	Altered bool `json:",omitempty"`
}

// Input is a variable of the root, its workspace, or a file that its code reads.
type Input struct {
	Name string
	// Value is empty unless it is a short word that could be no secret.
	Value string
	// Unset is set if it has no value here, and Default if nobody gave it one.
	Unset, Default bool
}

// Declared is a cluster that a root manages or reads.
type Declared struct {
	Address        string
	Cloud          cluster.Cloud
	Data, Imported bool
	Name, Region   Value
	// SignIn is nil unless the aws provider has it.
	SignIn *SignIn `json:",omitempty"`
}

// SignIn is what the configuration of an aws provider says of who it is.
type SignIn struct {
	Provider      string
	Profile, Role Value
	// Witnesses are resources and data sources of its own, whose ARNs in a plan show its account.
	Witnesses []string `json:",omitempty"`
	// Unsure is the argument that keeps its account from being known, if one does.
	Unsure string `json:",omitempty"`
}

// Settings are the arguments of one provider configuration.
type Settings struct {
	// Key is how state refers to it, as ProviderKey gives that.
	Key, Address, Name, Type string
	// Major is the provider's version, or 0 for the latest.
	Major int
	// Used is set if a resource may use it, and User is one that certainly does.
	Used bool
	User string

	Host, Context, ContextCluster, ContextUser Value
	Path, Paths, Load, Raw, InCluster          Value
	Token, Certificate, Proxy                  bool
	Exec                                       *Exec
	// Sources are all that the arguments which choose its cluster are made from.
	Sources []Source `json:",omitempty"`
}

// IsUnresolved reports whether one of the arguments which choose its cluster is.
func (c Settings) IsUnresolved() bool {
	return slices.ContainsFunc([]Value{c.Host, c.Context, c.ContextCluster, c.Path, c.Paths}, Value.IsUnresolved)
}

// Exec is a provider's own token command.
type Exec struct {
	Credential Credential
	// Cluster and Region are those that it signs for.
	Cluster, Region Value
}

// MaxAddresses is how many addresses of resources are kept for a route, to name them in a remedy.
const MaxAddresses = 50

// Stored is what a state says of clusters.
type Stored struct {
	// Managed are the clusters that the root manages, deposed ones included.
	Managed []cluster.Cluster `json:"managed,omitempty"`
	// Read are the clusters of its data sources.
	Read []cluster.Cluster `json:"read,omitempty"`
	// Hosts has, by Settings.Key, the hosts that stored values give where those are no cluster's own.
	Hosts map[string]cluster.Cluster `json:"hosts,omitempty"`
	// HasObjects is set when it holds any Kubernetes object. Holders has their addresses, by provider configuration.
	HasObjects bool                `json:"has_objects,omitempty"`
	Holders    map[string][]string `json:"holders,omitempty"`
	// Objects are a few for each of them.
	Objects []Object `json:"objects,omitempty"`
}

// ProviderKey reduces the address of a provider configuration in a state, such as
// module.a.provider["host/hashicorp/helm"].blue, to module.a.helm.blue. It also returns the provider's type.
func ProviderKey(address string) (key, kind string) {
	if module, rest, ok := strings.Cut(address, `provider["`); ok {
		source, alias, _ := strings.Cut(rest, `"]`)
		return module + path.Base(source) + alias, path.Base(source)
	}
	module, rest, _ := strings.Cut(address, "provider.") // before Terraform 0.13
	kind, _, _ = strings.Cut(rest, ".")
	return module + rest, kind
}
