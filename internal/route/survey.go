package route

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kguard/internal/cluster"
)

// configured returns the provider configurations that have resources, data sources or objects in state.
func (s Survey) configured() []Settings {
	configured, held := slices.Clone(s.Config.Providers), map[string]bool{}
	for _, address := range s.Stored.holders() {
		key, kind := ProviderKey(address)
		// Its block may have been deleted, and Terraform then configures it with nothing.
		held[key] = true
		if !slices.ContainsFunc(configured, func(p Settings) bool { return p.Key == key }) {
			configured = append(configured, Settings{Key: key, Name: key, Type: kind})
		}
	}
	return slices.DeleteFunc(configured, func(c Settings) bool { return c.provider().Type == "" || !c.Used && !held[c.Key] })
}

func (c Settings) provider() Provider {
	p, _ := ProviderOf(c.Type, c.Major)
	return p
}

// Routes returns one route for each of those, and then those of the root's scripts and aws providers.
func (s Survey) Routes() []Route {
	s = s.Indexed()
	addresses, objects := map[string][]string{}, map[string][]Object{}
	for _, address := range s.Stored.holders() {
		key, _ := ProviderKey(address)
		addresses[key] = s.Stored.Holders[address]
	}
	for _, o := range s.Stored.Objects {
		key, _ := ProviderKey(o.Provider)
		objects[key] = append(objects[key], o)
	}
	var routes []Route
	for _, settings := range s.configured() {
		r := s.Route(settings)
		r.Addresses, r.HasObjects = addresses[settings.Key]
		r.Objects = objects[settings.Key]
		routes = append(routes, r)
	}
	return slices.Concat(routes, s.scripts(), s.accounts(routes))
}

func (s Survey) scripts() []Route {
	settings := s.Config.Scripts
	if settings == nil || len(settings.Blocks) == 0 {
		return nil
	}
	r := Route{Name: Scripts, Kind: Scripts, Through: Unknown, Choice: settings.Choice, Credential: NotShown, Kubeconfigs: s.kubectlFiles()}
	r.RunsInPlan = slices.ContainsFunc(settings.Blocks, func(block string) bool { return strings.Contains("."+block, ".data.") })
	if r.Choice != Ambient {
		return []Route{r}
	}
	k, _ := s.Kubeconfig(r.Kubeconfigs)
	r.enter(k, k.Current, CurrentContext)
	context := s.Getenv("HELM_KUBECONTEXT")
	if !settings.Helm || context == "" {
		return []Route{r}
	}
	helm := r
	helm.Name, helm.Choice = Scripts+".helm", ByEnvironment
	helm.enter(k, context, NamedContext)
	return []Route{r, helm}
}

func (s Survey) kubectlFiles() []string {
	return splitList(cmp.Or(s.Getenv("KUBECONFIG"), defaultKubeconfig))
}

// Kubectl returns the cluster that kubectl would reach in the run's shell.
func (s Survey) Kubectl() cluster.Cluster {
	k, _ := s.Kubeconfig(s.kubectlFiles())
	return k.find(func(c Context) bool { return c.Name == k.Current && c.Pruned == "" }).Cluster
}

// accounts returns a route for each aws provider that finds clusters.
func (s Survey) accounts(providers []Route) (routes []Route) {
	feeds := map[string]bool{}
	for _, r := range providers {
		feeds[r.Previous.Source] = feeds[r.Previous.Source] || r.HasObjects
	}
	for _, d := range s.Config.Clusters {
		if d.SignIn == nil {
			continue
		}
		i := slices.IndexFunc(routes, func(r Route) bool { return r.Address == d.SignIn.Provider })
		if i < 0 {
			i = len(routes)
			name := strings.Replace(d.SignIn.Provider, "provider.", "", 1)
			routes = append(routes, Route{
				Name: name, Address: d.SignIn.Provider, Kind: Account, User: d.Address, SignIn: *d.SignIn,
				Through: SignedIn, Choice: ByCode, Credential: NotShown, Inputs: slices.Concat(d.SignIn.Profile.Inputs, d.SignIn.Role.Inputs),
			})
		}
		sought := Sought{Address: d.Address, Named: s.named(d), Data: d.Data}
		if !d.Data || feeds[d.Address] {
			sought.Stored, _ = s.at.stored.cluster(d.Address)
		}
		routes[i].Seeks = append(routes[i].Seeks, sought)
	}
	return routes
}

// Clusters returns a route for each cluster that the root manages.
func (s Survey) Clusters() (routes []Route) {
	s = s.Indexed()
	for _, c := range s.Stored.Managed {
		r := Route{Name: c.Source, Address: c.Source, Key: c.Source, Kind: Cluster, Target: c, Through: Managed, Choice: ByCode, Credential: NotShown}
		if d := s.at.declared[c.Source]; d != nil && d.Name.Text() != "" && !c.Called(d.Name.Text()) {
			r.Renamed, r.Inputs = d.Name.Text(), d.Name.Inputs
		}
		routes = append(routes, r)
	}
	return routes
}

// ScriptThrough returns the route of a script that follows the current context, if that is c.
func ScriptThrough(c Context) Route {
	r := Route{Name: Scripts, Kind: Scripts, Choice: Ambient}
	r.enter(Kubeconfig{Contexts: []Context{c}}, c.Name, CurrentContext)
	return r
}

// holders also covers a record of the first format, which lists none.
func (s Stored) holders() []string {
	holders := slices.Sorted(maps.Keys(s.Holders))
	for _, o := range s.Objects {
		holders = append(holders, o.Provider)
	}
	return holders
}

func splitList(list string) []string {
	return slices.DeleteFunc(strings.Split(list, ":"), func(path string) bool { return path == "" })
}

// setting is an argument, or the variable that stands in for it.
type setting struct {
	Value
	choice Choice
}

func (s Survey) setting(v Value, a Argument) setting {
	if text := s.Getenv(a.Variable); !v.Set && !v.Empty && text != "" {
		return setting{Value{Set: true, Texts: []string{text}}, ByEnvironment}
	}
	return setting{v, ByCode}
}

// files returns the setting that gives a provider its kubeconfig, if one does.
func (s Survey) files(p Provider, c Settings) setting {
	if load, err := strconv.ParseBool(s.setting(c.Load, p.Load).Text()); err == nil && !load || p.ExecAlone && c.Exec != nil {
		return setting{}
	}
	for _, from := range p.Files {
		switch variable, isVariable := strings.CutPrefix(from, "$"); {
		case from == p.Path && c.Path.Set:
			return p.join(setting{c.Path, ByCode}, c.Paths)
		case from == p.Paths && c.Paths.Set:
			return setting{c.Paths, ByCode}
		case from == fileList && s.Getenv(variable) != "":
			return setting{Value{Set: true, Texts: splitList(s.Getenv(variable))}, Ambient}
		case isVariable && s.Getenv(variable) != "":
			return p.join(setting{Value{Set: true, Texts: []string{s.Getenv(variable)}}, Ambient}, c.Paths)
		case from == defaultKubeconfig:
			return setting{Value{Set: true, Texts: []string{from}}, Ambient}
		}
	}
	return setting{}
}

// join adds a list of files to the first, for a provider that reads both.
func (p Provider) join(first setting, rest Value) setting {
	if p.Joins && len(first.Texts) > 0 {
		first.Texts, first.Inputs = slices.Concat(first.Texts, rest.Texts), slices.Concat(first.Inputs, rest.Inputs)
	}
	return first
}

// Route works out where one provider configuration leads, whether or not anything uses it.
func (s Survey) Route(c Settings) Route {
	s, p := s.Indexed(), c.provider()
	r := Route{Name: c.Name, Address: c.Address, Kind: c.Type, Key: c.Key, User: c.User, Sources: c.Sources}
	r.Through, r.Choice, r.Credential = Nothing, Ambient, NoCredential
	r.LookedUp = len(c.Sources) > 0 && cmp.Or(c.Host.From, c.Raw.From, c.Path.From, c.Context.From) == nil
	files, host := s.files(p, c), s.setting(c.Host, p.Host)
	if c.Raw.Set {
		files = setting{c.Raw, ByCode}
	}
	switch {
	case len(files.Texts) > 0:
		s.throughKubeconfig(&r, p, c, files)
	case files.Set:
		// A cluster resource can give a kubeconfig, or the path of one.
		r.Through, r.Credential, r.Inputs = OwnKubeconfig, NotShown, files.Inputs
		r.Choice = Uncertain
		if files.From != nil {
			r.Choice = ByCode
			s.follow(&r, files.Value)
		}
	case c.InCluster.Text() == "true", !p.NeverInPod && !host.Set && s.Getenv("KUBERNETES_SERVICE_HOST") != "":
		r.Through, r.Credential = ServiceAccount, Token
		return r
	default:
		// There is no file to find a context in, but the code may mean to name one.
		for _, name := range []setting{s.setting(c.Context, p.Context), s.setting(c.ContextCluster, p.ContextCluster)} {
			if name.Set {
				r.Choice = name.choice
			}
		}
	}
	if host.Set {
		blank := r.Through == NamedContext && r.Context.Name != "" && !r.Target.Known()
		s.throughHost(&r, host, files.Set && !blank)
	}
	s.ownCredential(&r, p, c)
	r.Proxied = r.Proxied || c.Proxy || s.Getenv(p.Proxy.Variable) != ""
	return r
}

func (s Survey) throughKubeconfig(r *Route, p Provider, c Settings, files setting) {
	k, readable := s.Kubeconfig(files.Texts)
	r.Kubeconfigs = files.Texts
	r.enter(k, k.Current, CurrentContext)
	// A path names a cluster only as far as the file's context does.
	if shared := slices.ContainsFunc(files.Texts, s.isShared); files.choice == ByCode && !shared && len(k.Contexts) <= 1 {
		r.Choice, r.Inputs = ByCode, files.Inputs
		if !readable || len(k.Contexts) == 0 {
			r.Choice, r.Through, r.Credential = Uncertain, OwnKubeconfig, NotShown // the run may write it
		} else {
			r.Through = OwnKubeconfig
		}
	}

	context := s.setting(c.Context, p.Context)
	switch name := s.text(context.Value); {
	case name != "":
		r.Choice, r.Inputs = context.choice, context.Inputs
		r.enter(k, name, NamedContext)
	case context.Set:
		r.enter(Kubeconfig{}, "", NamedContext)
		r.Choice, r.Credential, r.Inputs = Uncertain, NotShown, context.Inputs
		r.Guarded = len(k.Contexts) > 0 && !slices.ContainsFunc(k.Contexts, func(c Context) bool { return !c.Guarded })
		if s.pending(context.From) {
			s.follow(r, context.Value)
		}
	}
	// These change the server or the user, and leave the rest of the context.
	if entry := s.setting(c.ContextCluster, p.ContextCluster); entry.Set {
		other := k.find(func(c Context) bool { return c.ClusterEntry == s.text(entry.Value) })
		r.Through, r.Choice, r.Inputs, r.Target, r.Proxied = NamedContext, entry.choice, entry.Inputs, other.Cluster, other.Proxied
	}
	if entry := s.setting(c.ContextUser, p.ContextUser); entry.Set {
		other := k.find(func(c Context) bool { return c.UserEntry == s.text(entry.Value) })
		r.Credential, r.Guarded, r.Signs = cmp.Or(other.Credential, NotShown), other.Guarded, other.Signs
	}
}

// isShared reports whether a kubeconfig is one whose current context the user changes for other work.
func (s Survey) isShared(path string) bool {
	home := func(path string) string { return strings.Replace(path, "~", s.Getenv("HOME"), 1) }
	return slices.ContainsFunc(append(splitList(s.Getenv("KUBECONFIG")), defaultKubeconfig), func(shared string) bool { return home(shared) == home(path) })
}

func (k Kubeconfig) find(match func(Context) bool) Context {
	if i := slices.IndexFunc(k.Contexts, match); i >= 0 {
		return k.Contexts[i]
	}
	return Context{}
}

// enter takes the route through the context of that name.
func (r *Route) enter(k Kubeconfig, name string, through Through) {
	c := k.find(func(c Context) bool { return c.Name == name })
	r.Through, r.Context, r.Target = through, c, c.Cluster
	r.Credential, r.Guarded, r.Signs, r.Proxied = cmp.Or(c.Credential, NoCredential), c.Guarded, c.Signs, c.Proxied
	r.Context.Name = name
	if c.Name == "" && through == CurrentContext {
		r.Through = Nothing
	}
}

// throughHost keeps the context's credential, which a provider sends to its own host too.
func (s Survey) throughHost(r *Route, host setting, hasKubeconfig bool) {
	r.Through, r.Choice, r.Inputs = OwnHost, host.choice, host.Inputs
	r.Pending = ""
	s.follow(r, host.Value)
	if r.Target.Server == "" && (host.From == nil || r.Pending != "") && hasKubeconfig {
		r.Choice = Uncertain // while the host is not known, the context's counts
	}
}

// ownCredential applies the credential of the provider's own, if it has one. A token or a
// certificate, there or in the context, is used in place of any command.
func (s Survey) ownCredential(r *Route, p Provider, c Settings) {
	switch {
	case c.Token || s.Getenv(p.Token.Variable) != "":
		r.Credential, r.Guarded, r.Signs = Token, false, ""
	case c.Certificate || s.Getenv(p.Certificate.Variable) != "":
		r.Credential, r.Guarded, r.Signs = Certificate, false, ""
	case c.Exec != nil && r.Credential != Token && r.Credential != Certificate:
		r.Credential, r.Guarded, r.Signs = c.Exec.Credential, c.Exec.Credential == Kguard, s.text(c.Exec.Cluster)
	}
	// A token is good for one name alone, so that says where a host that is not known must be.
	if r.Through == OwnHost && r.Target.Server == "" && r.Target.Name == "" && r.Pending == "" && c.Exec != nil {
		if name := s.text(c.Exec.Cluster); name != "" {
			r.Target = cluster.Cluster{Name: name, Region: s.text(c.Exec.Region), Cloud: cluster.EKS}
			r.Inputs, r.Tentative = c.Exec.Cluster.Inputs, true
		}
	}
}
