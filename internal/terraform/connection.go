package terraform

import (
	"kguard/internal/process"
	"kguard/internal/terraform/module"
)

// Connection is how one configuration of the kubernetes, helm or kubectl
// provider is told to find its cluster.
type Connection struct {
	Provider *module.Provider
	// Users are the resources that certainly use it.
	Users []*module.Resource
	env   process.Env
}

// Of returns the connection of another provider of the same root.
func (c Connection) Of(p *module.Provider) Connection { return Connection{Provider: p, env: c.env} }

// Connections returns the configurations that Kubernetes resources use, each once.
func (r *Root) Connections(config *module.Config) []Connection {
	var connections []Connection
	index := map[*module.Provider]int{}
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

// Host is the server that it names.
func (c Connection) Host() Setting { return c.setting("host", "KUBE_HOST") }

// Context is the context that it names.
func (c Connection) Context() Setting { return c.setting("config_context", "KUBE_CTX") }

// ContextCluster is the cluster entry that it names in place of the context's.
func (c Connection) ContextCluster() Setting {
	return c.setting("config_context_cluster", "KUBE_CTX_CLUSTER")
}

// Proxy is the proxy that it goes through.
func (c Connection) Proxy() Setting { return c.setting("proxy_url", "KUBE_PROXY_URL") }

// Kubeconfigs are the files that its own block names.
func (c Connection) Kubeconfigs() Setting {
	if path := c.setting("config_path", ""); path.Set {
		return path
	}
	return c.setting("config_paths", "")
}
