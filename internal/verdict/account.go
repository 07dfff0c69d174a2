package verdict

import (
	"fmt"
	"slices"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// account refuses an aws provider that would find a cluster's namesake in another account.
func (t *trial) account() ruling {
	seeks := slices.DeleteFunc(slices.Clone(t.route.Seeks), func(s route.Sought) bool { return len(t.meantFor(s)) == 0 })
	if len(seeks) == 0 {
		return pass(Unchecked, "nothing says which account is meant")
	}
	var planned string
	if t.Plan != nil {
		planned = t.Plan.Accounts[t.route.Name]
	}
	// A plan shows where the provider was. A saved one is applied with the credentials that there are now.
	if planned != "" {
		if by := t.inAccount(planned, seeks); by.refuses() || t.Plan.Kind == PreflightPlan || t.Run.Reads {
			return by
		}
	}
	// A role decides, whoever assumes it.
	if account := (cluster.Cluster{ARN: t.route.SignIn.Role.Text()}).Account(); account != "" && t.route.SignIn.Unsure == "" {
		return t.inAccount(account, seeks)
	}
	now, _ := consult(t, t.Accounts, Need{Fact: Account, Route: route.Route{Name: t.route.Name, SignIn: t.route.SignIn}, Cluster: t.meantFor(seeks[0])[0]})
	switch {
	case now.Account != "":
		return t.inAccount(now.Account, seeks)
	case planned != "":
		return t.inAccount(planned, seeks)
	case t.Run.Preflights && t.Plan == nil:
		t.need(Need{Fact: Preflight})
	}
	because := t.route.Address + " has to sign in to account " + t.meantFor(seeks[0])[0].Account()
	if now.Err != nil {
		return unknown(Limit, because+", and its account is not known: "+now.Err.Error())
	}
	return unknown(Limit, because+", which kguard exec and check find out")
}

func (t *trial) inAccount(account string, seeks []route.Sought) ruling {
	for _, s := range seeks {
		meant := t.meantFor(s)
		isThere := func(c cluster.Cluster) bool { return c.Account() == account }
		if slices.ContainsFunc(meant, isThere) || s.Data && !t.pins(s) && isThere(t.Run.Move) {
			continue
		}
		relation := "manages"
		if t.pins(s) {
			relation = "is pinned to"
		} else if s.Data {
			relation = "has its objects on"
		}
		by := refuse(Limit, refusal.WrongCluster, fmt.Sprintf("it signs in to account %s, but this root %s %s", account, relation, meant[0].ARN), meant[0])
		by.refusal = &refusal.Refusal{
			Summary: fmt.Sprintf("%s signs in to account %s for %s, but this root %s %s", t.route.Address, account, s.Address, relation, meant[0].ARN),
			Remedies: []refusal.Remedy{{
				Purpose: "to go on",
				Advice:  "sign in to account " + meant[0].Account() + ": check AWS_PROFILE, the keys in the environment, and the provider's profile and assume_role",
			}},
		}
		t.route.User, t.target = s.Address, meant[0].InAccount(account)
		return by
	}
	t.target = cluster.Cluster{Alias: account}
	return pass(Limit, "it signs in to account "+account)
}

// meantFor returns the clusters, each with an ARN, that a block may find.
func (t *trial) meantFor(s route.Sought) []cluster.Cluster {
	if t.pins(s) {
		return t.pinsNamed(s)
	}
	if s.Stored.ARN == "" {
		return nil
	}
	return []cluster.Cluster{s.Stored}
}

// pins reports whether the pins say which account a block is for. They may be there for another way to a cluster of that name.
func (t *trial) pins(s route.Sought) bool {
	pins := t.pinsNamed(s)
	if len(pins) == 0 || !s.Data && s.Stored.ARN != "" {
		return false
	}
	return !slices.ContainsFunc(t.Root.Routes, func(r route.Route) bool {
		namesake := func(other route.Sought) bool { return other.Named.Name == "" || other.Named.Name == s.Named.Name }
		return r.Kind == route.Account && r.Name != t.route.Name && slices.ContainsFunc(r.Seeks, namesake) ||
			r.IsProvider() && r.Constant() && r.Target.Source != s.Address && r.Target.ARN == pins[0].ARN
	})
}

func (t *trial) pinsNamed(s route.Sought) []cluster.Cluster {
	return slices.DeleteFunc(slices.Clone(t.Root.Pins), func(pin cluster.Cluster) bool {
		byARN, ok := cluster.FromARN(pin.ARN)
		return !ok || !cluster.Same(byARN, s.Named)
	})
}
