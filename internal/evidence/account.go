package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/eks"
	"kguard/internal/probe"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// accounts has the answer for each aws provider, by its address.
type accounts struct {
	eks     *eks.Client
	answers map[string]answer
}

type answer struct {
	account string
	err     error
}

// AskAccounts lets the evidence find out which account each aws provider signs in to. That may take
// a question to STS, so it is for a gate alone.
func (e *Evidence) AskAccounts() {
	e.accounts = &accounts{eks.New(probe.New(e.Settings.DNSServer).Resolver(), false), map[string]answer{}}
}

// account returns the account in which a cluster is sought by this run. region is where to ask.
func (e *Evidence) account(r *reading, d route.Declared, region string) (string, error) {
	if e.accounts == nil || d.SignIn == nil {
		return "", nil
	}
	for _, address := range d.SignIn.Witnesses {
		// A plan shows where the provider was, whatever credentials there are here.
		if account := e.planned[address]; account != "" {
			return account, nil
		}
	}
	return e.accountNow(r, d, region)
}

// accountNow goes by the credentials at hand.
func (e *Evidence) accountNow(r *reading, d route.Declared, region string) (string, error) {
	a, asked := e.accounts.answers[d.SignIn.Provider]
	if !asked {
		a.account, a.err = e.signIn(r, *d.SignIn, region)
		e.accounts.answers[d.SignIn.Provider] = a
		e.logf("%s signs in to account %q: %v", d.SignIn.Provider, a.account, cmp.Or(a.err, errors.New("known")))
	}
	return a.account, a.err
}

func (e *Evidence) signIn(r *reading, in route.SignIn, region string) (string, error) {
	switch {
	case in.Unsure != "":
		return "", errors.New("its " + in.Unsure + " cannot be followed")
	case in.Role.Set:
		return eks.AccountOf(in.Role.Text())
	case r.root.Backend == "cloud" || r.root.Backend == "remote":
		return "", errors.New("its runs may be remote")
	case in.Profile.Set:
	case !e.pulls():
		return "", errors.New("it signs in as whoever runs it")
	case r.root.Run == nil && r.root.InUnit():
		return "", errors.New("it may get a role from Terragrunt")
	}
	return e.accounts.eks.ProviderAccount(e.ctx, in.Profile.Text(), region, r.root.Run != nil) // check writes nothing
}

// pulls reports whether the credentials at hand are taken to be this root's. Of many roots at once, they are not.
func (e *Evidence) pulls() bool {
	_, recorded := e.States.(Recorded)
	return !recorded
}

// WrongAccount is a cluster resource or data source whose aws provider signs in to another account than its cluster's.
type WrongAccount struct {
	route.Declared
	// Meant is the cluster that the root manages or, if Pinned, is pinned to. Account is the provider's.
	Meant   cluster.Cluster
	Pinned  bool
	Account string
}

// Cause says what is wrong.
func (w WrongAccount) Cause() string {
	relation := "manages"
	if w.Pinned {
		relation = "is pinned to"
	}
	return fmt.Sprintf("%s signs in to account %s for %s, but this root %s %s", w.SignIn.Provider, w.Account, w.Address, relation, w.Meant.ARN)
}

// Fix says what to do.
func (w WrongAccount) Fix() string {
	return "sign in to account " + w.Meant.Account() + ": check AWS_PROFILE, the keys in the environment, and the provider's profile and assume_role"
}

// Refusal is how a gate refuses the run.
func (w WrongAccount) Refusal(dir, workspace string) *refusal.Refusal {
	return &refusal.Refusal{
		Reason: refusal.WrongCluster, Summary: w.Cause(), Root: dir, Workspace: workspace,
		Intended: []cluster.Cluster{w.Meant.Identity()}, Request: w.Meant.InAccount(w.Account),
		Remedies: []refusal.Remedy{{Purpose: "to go on", Advice: w.Fix()}},
	}
}

// WrongAccounts compares each aws provider with the clusters that it manages, or that are pinned by
// ARN. unknown says why one could not be compared. With nothing to compare, nobody is asked.
func (e *Evidence) WrongAccounts() (wrong []WrongAccount, unknown error) {
	r := e.read()
	if r.root == nil {
		return nil, nil
	}
	survey, storedAt := e.Survey().Indexed(), r.state.ByAddress()
	for _, d := range r.config.Clusters {
		stored, _ := storedAt(d.Address)
		w := WrongAccount{Declared: d, Meant: stored}
		var pins []cluster.Cluster
		if d.Data || stored.ARN == "" {
			if pins = e.pinsFor(survey, d); len(pins) > 0 {
				w.Meant, w.Pinned = pins[0], true
			}
		}
		if w.Meant.Account() == "" {
			continue
		}
		var err error
		if w.Account, err = e.account(r, d, w.Meant.Region); w.Account == w.Meant.Account() && r.root.Run != nil {
			w.Account, err = e.accountNow(r, d, w.Meant.Region) // a saved plan is applied with these
		}
		if err != nil {
			unknown = cmp.Or(unknown, fmt.Errorf("the account of %s is not known: %w", d.SignIn.Provider, err))
		}
		switch {
		case w.Account == "", d.Data && !w.Pinned: // what a root only reads is judged with its routes
		case slices.ContainsFunc(append(pins, stored), func(c cluster.Cluster) bool { return c.Account() == w.Account }):
		case w.Pinned && e.hasOtherWay(survey, d, w.Meant):
		default:
			wrong = append(wrong, w)
		}
	}
	return wrong, unknown
}

// pinsFor returns the pins of the name that a block gives its cluster, if one of them is an ARN. That one is first.
func (e *Evidence) pinsFor(survey route.Survey, d route.Declared) (pins []cluster.Cluster) {
	named := survey.Named(d)
	pin, _ := e.Pin() // the verdicts report a file that cannot be read
	names := pin.Clusters
	for _, name := range names {
		if c, isARN := cluster.FromARN(name); isARN && cluster.Same(c, named) {
			pins = append(pins, c)
		}
	}
	if len(pins) == 0 {
		return nil
	}
	for _, name := range names {
		pins = append(pins, slices.DeleteFunc(e.Kubeconfigs.resolve(name), func(c cluster.Cluster) bool { return c.Name != named.Name })...)
	}
	return pins
}

// hasOtherWay reports whether a pin may be there for another block than d, or for a route that names its cluster.
func (e *Evidence) hasOtherWay(survey route.Survey, d route.Declared, pin cluster.Cluster) bool {
	return slices.ContainsFunc(survey.Config.Clusters, func(other route.Declared) bool {
		if name := survey.Named(other).Name; other.SignIn == nil || other.SignIn.Provider == d.SignIn.Provider || name != "" && name != pin.Name {
			return false
		}
		account, _ := e.account(e.read(), other, pin.Region)
		return account == "" || account == pin.Account()
	}) || slices.ContainsFunc(survey.Routes(), func(r route.Route) bool {
		return r.Target.Source != d.Address && r.Constant() && r.Target.ARN == pin.ARN
	})
}
