package terraform

import (
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/process"
	"kguard/internal/terraform/eval"
)

// Connection is how one configuration of the kubernetes, helm or kubectl
// provider is told to find its cluster.
type Connection struct {
	Provider *eval.Provider
	// Users are the resources that certainly use it.
	Users []*eval.Resource
	env   process.Env
}

// Of returns the connection of another provider of the same root.
func (c Connection) Of(p *eval.Provider) Connection { return Connection{Provider: p, env: c.env} }

// Connections returns the configurations that Kubernetes resources use, each once.
func (r *Root) Connections(config *eval.Config) []Connection {
	var connections []Connection
	index := map[*eval.Provider]int{}
	for _, resource := range config.Resources(UsesKubernetes) {
		p := resource.Provider()
		i, seen := index[p]
		if !seen {
			i, index[p] = len(connections), len(connections)
			connections = append(connections, Connection{Provider: p, env: r.Env})
		}
		if resource.Certain {
			connections[i].Users = append(connections[i].Users, resource)
		}
	}
	return connections
}

// Path returns where in the provider block a setting is.
func (c Connection) Path(names ...string) []string {
	if c.Provider.Type == "helm" {
		return append([]string{"kubernetes"}, names...)
	}
	return names
}

// Setting is a setting of a connection, from the provider block or a variable.
type Setting struct {
	// Set is false if it is absent, null or empty.
	Set bool
	// Values is empty if it is set to something that is not certain.
	Values []string
}

// Value returns a setting's one value, or "" if that is not certain.
func (s Setting) Value() string {
	if len(s.Values) == 0 {
		return ""
	}
	return s.Values[0]
}

func (c Connection) setting(name, variable string) Setting {
	switch v := c.Provider.Value(c.Path(name)...); {
	case v.Set && !v.Known:
		return Setting{Set: true}
	case v.Text() != "":
		return Setting{Set: true, Values: []string{v.Text()}}
	case len(v.Texts()) > 0:
		return Setting{Set: true, Values: v.Texts()}
	case !v.Set && variable != "" && c.env.Get(variable) != "":
		return Setting{Set: true, Values: []string{c.env.Get(variable)}}
	}
	return Setting{}
}

// Settings is what a connection says of its cluster.
type Settings struct {
	Type, Address string
	// User is a resource that certainly uses it, if one does.
	User string
	// ContextCluster is the cluster entry that it names in place of the context's,
	// and Kubeconfigs are the files that its own block names.
	Host, Context, ContextCluster, Kubeconfigs Setting
	Proxied                                    bool
}

// Settings evaluates the connection.
func (c Connection) Settings() Settings {
	s := Settings{
		Type: c.Provider.Type, Address: c.Provider.Address,
		Host: c.setting("host", "KUBE_HOST"), Context: c.setting("config_context", "KUBE_CTX"),
		ContextCluster: c.setting("config_context_cluster", "KUBE_CTX_CLUSTER"),
		Kubeconfigs:    c.setting("config_path", ""), Proxied: c.setting("proxy_url", "KUBE_PROXY_URL").Set,
	}
	if host := s.Host.Value(); strings.Contains(host, "@") {
		s.Host.Values = []string{cluster.Cluster{Server: host}.URL().String()} // settings are cached and shown
	}
	if !s.Kubeconfigs.Set {
		s.Kubeconfigs = c.setting("config_paths", "")
	}
	if len(c.Users) > 0 {
		s.User = c.Users[0].Address
	}
	return s
}
