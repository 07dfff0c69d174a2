package terraform

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform/eval"
	"kguard/internal/token/issuer"
)

// Connection is one configuration of a provider that talks to a cluster.
type Connection struct {
	*eval.Provider
	// Used is set if a resource may use it, and Users are those that certainly do.
	Used  bool
	Users []*eval.Resource
}

// Connections returns the configurations that Kubernetes resources use, and then the root's others.
func Connections(config *eval.Config) (connections []Connection) {
	index := map[*eval.Provider]int{}
	add := func(p *eval.Provider) *Connection {
		if _, seen := index[p]; !seen {
			index[p], connections = len(connections), append(connections, Connection{Provider: p})
		}
		return &connections[index[p]]
	}
	for _, resource := range config.Resources(route.Reaches) {
		c := add(resource.Provider())
		c.Used = true
		if resource.Certain {
			c.Users = append(c.Users, resource)
		}
	}
	// State may still hold objects of a block that is switched off, or gone.
	for _, resource := range config.Blocks(route.Reaches) {
		add(resource.Provider())
	}
	for _, p := range config.Providers() {
		add(p)
	}
	return slices.DeleteFunc(connections, func(c Connection) bool {
		_, known := route.ProviderOf(c.Type, 0)
		return !known
	})
}

// otherProviders returns the root's providers that kguard does not know, and whose names or arguments point to Kubernetes.
func otherProviders(config *eval.Config) (names []string) {
	suggests := regexp.MustCompile(`kube|k8s|argo|helm|flux|carvel|kapp|istio|cilium|kiali`)
	for _, p := range config.Providers() {
		_, known := route.ProviderOf(p.Type, 0)
		if !known && (suggests.MatchString(p.Type) || p.Value("kubernetes").Set || p.Value("config_context").Set || p.Value("cluster_ca_certificate").Set) {
			names = append(names, p.Name)
		}
	}
	return names
}

// LocksRoute reports whether the root's lock file has a provider that talks to a cluster, for its code or for its state.
func (r *Root) LocksRoute() bool {
	lock, _ := safefile.ReadFile(r.path(lockFile), maxRecord) // with none, it has no provider
	for kind := range lockedMajors(lock) {
		if _, known := route.ProviderOf(kind, 0); known {
			return true
		}
	}
	return false
}

// ProviderOf returns the Key of the provider configuration that a resource uses, or "" if it talks to no cluster.
func (r *Root) ProviderOf(address string) (key string, err error) {
	if !route.Reaches(typeOf(address)) {
		return "", nil
	}
	config, err := r.Configuration()
	if err != nil {
		return "", err
	}
	for _, resource := range slices.Concat(config.Resources(route.Reaches), config.Blocks(route.Reaches)) {
		if resource.Address == address || !resource.Certain && resource.Block == eval.BlockOf(address) {
			return Connection{Provider: resource.Provider()}.Key(), nil
		}
	}
	return "", fmt.Errorf("the code has no %s", address)
}

// TestsConfigure reports whether one of the root's tests mocks or configures a kind of provider.
func (r *Root) TestsConfigure(kind string) bool {
	block := regexp.MustCompile(`provider"?\s*(:\s*\{\s*)?"` + regexp.QuoteMeta(kind) + `"`)
	for _, dir := range []string{".", cmp.Or(r.Run.Option("test-directory"), "tests")} {
		entries, _ := os.ReadDir(r.path(dir))
		for _, entry := range entries {
			if strings.Contains(entry.Name(), "test.") {
				if code, _ := safefile.ReadFile(filepath.Join(r.path(dir), entry.Name()), maxRecord); block.Match(code) {
					return true
				}
			}
		}
	}
	return false
}

// Path returns where in the provider block a setting is.
func (c Connection) Path(names ...string) []string {
	p, _ := route.ProviderOf(c.Type, 0)
	return p.At(names...)
}

// Key is how state refers to the configuration.
func (c Connection) Key() string {
	module, rest := "", strings.TrimPrefix(c.Address, "provider.")
	if i := strings.LastIndex(c.Address, ".provider."); i >= 0 {
		module, rest = c.Address[:i+1], c.Address[i+len(".provider."):]
	}
	local, _, _ := strings.Cut(c.Name, ".")
	return module + c.Type + strings.TrimPrefix(rest, local)
}

// lockedMajors returns the major version that a lock file gives each type of provider.
func lockedMajors(lock []byte) map[string]int {
	majors := map[string]int{}
	for _, m := range slices.Backward(regexp.MustCompile(`provider "[^"]*/([^"/]+)"\s*\{\s*version\s*=\s*"(\d+)`).FindAllSubmatch(lock, -1)) {
		majors[string(m[1])], _ = strconv.Atoi(string(m[2]))
	}
	return majors
}

var fixedMajor = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(?:=|~>)?\s*(\d+)\.`) })

// major returns the provider's version as the lock file has it, or else as the code fixes it, or 0.
func (c Connection) major(locked map[string]int) int {
	if major, ok := locked[c.Type]; ok {
		return major
	}
	// Terraform has written a lock file only since 0.14.
	if m := fixedMajor().FindStringSubmatch(c.Constraint()); m != nil {
		major, _ := strconv.Atoi(m[1])
		return major
	}
	if c.Value(c.Path("load_config_file")...).Set {
		return 1 // no later kubernetes or helm takes it
	}
	return 0
}

func (s *summary) settings(c Connection, locked map[string]int) route.Settings {
	out := route.Settings{
		Key: c.Key(), Address: c.Address, Name: strings.Replace(c.Address, "provider.", "", 1), Type: c.Type, Major: c.major(locked), Used: c.Used,
	}
	if len(c.Users) > 0 {
		out.User = c.Users[0].Address
	}
	p, _ := route.ProviderOf(out.Type, out.Major)
	value := func(name string) route.Value { return s.value(c.Arguments, p.At(name)...) }
	isSet := func(a route.Argument) bool {
		v := c.Value(p.At(a.Name)...)
		return v.Set && (!v.Known || v.Text() != "")
	}
	out.Host, out.Context, out.ContextCluster, out.ContextUser = hostOf(value(p.Host.Name)), value(p.Context.Name), value(p.ContextCluster.Name), value(p.ContextUser.Name)
	out.Path, out.Paths, out.Load, out.InCluster = value(p.Path), value(p.Paths), value(p.Load.Name), value(p.InCluster.Name)
	out.Token, out.Certificate, out.Proxy = isSet(p.Token), isSet(p.Certificate), isSet(p.Proxy)
	if isSet(p.Raw) {
		// It holds credentials, so only where it comes from is kept.
		out.Raw = route.Value{Set: true, From: s.source(c.Origins(p.At(p.Raw.Name)...))}
	}
	for _, name := range []string{p.Host.Name, p.Context.Name, p.ContextCluster.Name, p.Path, p.Paths, p.Raw.Name} {
		for _, source := range c.Sources(p.At(name)...) {
			out.Sources = append(out.Sources, route.Source{Address: source.Address, Attribute: source.Attribute})
		}
	}
	if c.Value(p.At("exec")...).Set {
		out.Exec = s.exec(c, p.At("exec"))
	}
	return out
}

// hostOf keeps only what is certain to be an endpoint, and no password.
func hostOf(v route.Value) route.Value {
	if strings.Contains(v.Text(), "@") {
		v.Texts = []string{cluster.Cluster{Server: v.Text()}.URL().String()}
	}
	isEndpoint := regexp.MustCompile(`(?i)endpoint|host|server|url|kube_?(admin_)?config|fqdn|private_cluster_config|kubernetes_client_configuration|^(credentials|master|content)$`).MatchString
	if from := v.From; from != nil && !isEndpoint(from.Attribute) {
		v.From = nil // such as a proxy's address with the cluster's name in it
	}
	return v
}

// exec keeps of a token command only what it signs for.
func (s *summary) exec(c Connection, path []string) *route.Exec {
	const unknown = "\x00"
	program, argsPath := c.Value(append(path, "command")...).Text(), append(slices.Clip(path), "args")
	args := c.Value(argsPath...).Elements()
	for i, arg := range args {
		args[i] = cmp.Or(arg, unknown+strconv.Itoa(i))
	}
	argument := func(text string) route.Value {
		switch index, isUnknown := strings.CutPrefix(text, unknown); {
		case isUnknown:
			return s.traced(c.Arguments, nil, append(slices.Clip(argsPath), index))
		case text != "":
			return s.traced(c.Arguments, []string{text}, append(slices.Clip(argsPath), strconv.Itoa(slices.Index(args, text))))
		}
		return route.Value{}
	}
	command := issuer.Read(append([]string{program}, args...), nil)
	e := &route.Exec{Credential: route.Command, Cluster: argument(command.Cluster), Region: argument(command.Region)}
	if program == "" {
		e.Credential = route.NotShown
	} else if issuer.IsKguard(program) {
		e.Credential = route.Kguard
	}
	return e
}
