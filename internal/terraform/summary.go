package terraform

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/route"
	"kguard/internal/store/cache"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform/eval"
)

// Summarise evaluates what a configuration says of clusters.
func (r *Root) Summarise(config *eval.Config) (route.Config, error) {
	resources := config.Resources(hasRow)
	if err := config.Err(); err != nil {
		return route.Config{}, err // what was found up to a limit is too much to judge
	}
	lock, _ := safefile.ReadFile(r.path(lockFile), maxRecord) // before init, the latest versions are meant
	locked := lockedMajors(lock)
	witnesses := sync.OnceValue(func() map[string][]string { return witnessesOf(config) })
	s := summary{sources: newSources(resources)}
	for _, resource := range resources {
		if t, ok := clusterTypes[resource.Type]; ok {
			d := route.Declared{Address: resource.Address, Cloud: t.cloud, Data: resource.Data || t.reads, Imported: resource.Imported}
			d.Name, d.Region = s.value(resource.Arguments, t.nameAttribute()), s.value(resource.Arguments, "region")
			if !d.Region.Set && t.cloud == cluster.EKS {
				d.Region = s.value(resource.Provider().Arguments, "region")
			}
			if resource.Type == awsCluster {
				d.SignIn = s.signIn(resource.Provider(), locked)
				d.SignIn.Witnesses = witnesses()[d.SignIn.Provider]
			}
			s.Clusters = append(s.Clusters, d)
		}
	}
	for _, c := range Connections(config) {
		settings := s.settings(c, locked)
		if c.Range.Filename == "" && r.AwaitsGenerated() {
			settings.Host = route.Value{Set: true}
		}
		s.Providers = append(s.Providers, settings)
	}
	s.Scripts, s.Others = scriptSettings(config), otherProviders(config)
	return s.Config, config.Err()
}

// CachedSummary reads the configuration only if it, or what the run was given, has changed.
func (r *Root) CachedSummary() (route.Config, error) {
	inputs := r.options()
	if r.Values != nil && (r.Saved == nil || r.Run == nil) {
		return r.summaryWith(inputs) // no file stands for those values
	}
	inputs.Env = slices.Concat(r.Env.Prefixed("TF_VAR_"), r.Env.Prefixed("PWD="), []string{"HOME=" + os.Getenv("HOME")})
	summary, err := cache.Derive("configurations", inputs, func() (route.Config, []string, error) {
		config, err := eval.Load(inputs)
		if err != nil {
			return route.Config{}, nil, err
		}
		summary, err := r.Summarise(config)
		files, stamps := append(config.Files(), r.path(lockFile)), []string{cache.Key(inputs)}
		for _, file := range slices.Sorted(slices.Values(files)) {
			if info, err := os.Stat(file); err == nil && !info.IsDir() {
				stamps = append(stamps, safefile.Stamp(file))
			}
		}
		summary.Version = cache.Key(stamps)
		if err == nil && summary.Sensitive {
			err = errSensitive
		}
		return summary, files, err
	})
	if errors.Is(err, errSensitive) {
		return summary, nil
	}
	return summary, err
}

func (r *Root) summaryWith(options eval.Options) (route.Config, error) {
	config, err := eval.Load(options)
	if err != nil {
		return route.Config{}, err
	}
	return r.Summarise(config)
}

// Resolve returns a summary in which the providers' arguments are as a plan has made them.
func (r *Root) Resolve(summary route.Config, plan *Plan) (route.Config, error) {
	if !slices.ContainsFunc(summary.Providers, route.Settings.IsUnresolved) {
		return summary, nil
	}
	options := r.options()
	options.Values, options.VarsUnknown, options.Resources = plan.Variables, false, valuesOf(plan.read(), plan.Changes)
	resolved, err := r.summaryWith(options)
	if err != nil {
		return summary, err
	}
	summary.Providers = slices.Clone(summary.Providers)
	for i, p := range summary.Providers {
		if j := slices.IndexFunc(resolved.Providers, func(now route.Settings) bool { return now.Key == p.Key }); j >= 0 && p.IsUnresolved() {
			summary.Providers[i] = resolved.Providers[j]
			summary.Providers[i].Sources = p.Sources
		}
	}
	return summary, nil
}

// WithHosts adds to a state that has just been read where its stored values led each provider whose code does not say.
// It gives the evaluator no variable, since today's may not be those of the last apply.
func (r *Root) WithHosts(state State, summary route.Config) State {
	instances := state.instances
	state.Code, state.instances = summary.Version, nil
	unresolved := map[string]bool{}
	for _, p := range summary.Providers {
		if p.Host.IsUnresolved() && len(p.Sources) > 0 {
			unresolved[p.Key] = true
		}
	}
	if len(unresolved) == 0 || len(instances) == 0 {
		return state
	}
	options := r.options()
	options.Values, options.VarsUnknown, options.Resources = nil, true, valuesOf(instances, nil)
	config, err := eval.Load(options)
	if err != nil {
		return state
	}
	state.Hosts = map[string]cluster.Cluster{}
	for _, c := range Connections(config) {
		at := serverAt(c.Value(c.Path("host")...).Text(), c.Value(c.Path("cluster_ca_certificate")...).Text())
		if unresolved[c.Key()] && at.Host() != "" {
			state.Hosts[c.Key()] = at
		}
	}
	return state
}

// errSensitive keeps a summary out of the cache.
var errSensitive = errors.New("holds a sensitive value")

type summary struct {
	route.Config
	sources sources
}

// sources are the instances that a value can be followed to.
type sources struct {
	byAddress, byBlock map[string][]*eval.Resource
}

func newSources(resources []*eval.Resource) sources {
	s := sources{map[string][]*eval.Resource{}, map[string][]*eval.Resource{}}
	for _, r := range resources {
		s.byBlock[r.Block] = append(s.byBlock[r.Block], r)
		s.byAddress[r.Address] = append(s.byAddress[r.Address], r)
	}
	return s
}

// near returns the only instances that an origin could match.
func (s sources) near(o eval.Origin) []*eval.Resource {
	if found := s.byAddress[o.Address]; found != nil && !strings.Contains(o.Address, eval.AnyKey) {
		return found
	}
	return s.byBlock[o.Block]
}

func (s *summary) value(b eval.Arguments, path ...string) route.Value {
	v := b.Value(path...)
	texts := slices.DeleteFunc(append(v.Texts(), v.Text()), func(text string) bool { return text == "" })
	if !v.Set || v.Known && len(texts) == 0 {
		return route.Value{Empty: v.Set}
	}
	return s.traced(b, texts, path)
}

const (
	awsCluster     = "aws_eks_cluster"
	callerIdentity = "aws_caller_identity"
)

// witnessesOf returns, for each aws provider, a few of the addresses whose ARNs show its account in a plan.
func witnessesOf(config *eval.Config) map[string][]string {
	const enough = 8
	witnesses := map[string][]string{}
	for _, kind := range []string{callerIdentity, awsCluster} {
		for _, r := range config.Resources(func(other string) bool { return other == kind }) {
			if provider := r.Provider().Address; len(witnesses[provider]) < enough {
				witnesses[provider] = append(witnesses[provider], r.Address)
			}
		}
	}
	return witnesses
}

// signIn keeps what decides an aws provider's account. A role does, whoever assumes it.
func (s *summary) signIn(p *eval.Provider, locked map[string]int) *route.SignIn {
	in := &route.SignIn{Provider: p.Address, Profile: s.value(p.Arguments, "profile")}
	unsure := func(argument string, is bool) {
		if is && in.Unsure == "" {
			in.Unsure = argument
		}
	}
	unsure("endpoints", p.Value("endpoints").Set)
	for _, block := range []string{"assume_role", "assume_role_with_web_identity"} {
		in.Role = s.value(p.Arguments, block, "role_arn")
		unsure(block, p.Value(block).Set && !p.Value(block).Known || p.Repeats(block) || in.Role.Set && in.Role.Text() == "")
		if in.Role.Set {
			return in
		}
	}
	// Before version 4, keys in the environment beat the profile.
	major := Connection{Provider: p}.major(locked)
	unsure("profile", in.Profile.Set && (in.Profile.Text() == "" || major > 0 && major < 4))
	for _, argument := range []string{"access_key", "shared_config_files", "shared_credentials_files", "shared_credentials_file"} {
		unsure(argument, p.Value(argument).Set)
	}
	return in
}

// traced is a value that is set: to these texts, if there are any.
func (s *summary) traced(b eval.Arguments, texts, path []string) route.Value {
	value := route.Value{Set: true, Texts: texts}
	if len(texts) == 0 {
		value.From = s.source(b.Origins(path...))
	}
	for _, input := range b.Inputs(path...) {
		shown := route.Input{Name: input.Name, Default: input.Default, Unset: input.Value.Set && !input.Value.Known && len(texts) == 0}
		if input.Sensitive {
			s.hide(input.Value, texts)
		}
		if !input.Sensitive && isShortWord(input.Value.Text()) && !secretName().MatchString(input.Name) {
			shown.Value = input.Value.Text()
		}
		value.Inputs = append(value.Inputs, shown)
	}
	return value
}

// hide keeps a sensitive variable out of all output, and with it the texts that are made from it.
func (s *summary) hide(variable eval.Value, made []string) {
	s.Sensitive = true
	escape.Hide(variable.Text())
	for _, text := range made {
		escape.Hide(text)
		if strings.Contains(text, "://") {
			escape.Hide(cluster.Cluster{Server: text}.Host())
		}
	}
}

var secretName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)key|secret|token|pass|cred`) })

func isShortWord(s string) bool {
	return len(s) <= 24 && !strings.ContainsFunc(s, func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLower(r) && !unicode.IsDigit(r) })
}

// source returns the one cluster that a value is made from, or nil.
func (s *summary) source(origins []eval.Origin) (one *route.Source) {
	for _, o := range origins {
		if !hasRow(o.Type) {
			return nil
		}
		for _, resource := range s.sources.near(o) {
			if !o.Matches(resource.Address) {
				continue // a count has switched it off
			}
			if one != nil && one.Address != resource.Address {
				return nil
			}
			one = &route.Source{Address: resource.Address, Attribute: o.Attribute, Altered: o.Altered}
		}
	}
	return one
}
