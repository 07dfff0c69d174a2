package verdict

import (
	"fmt"
	"math/bits"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/refusal"
	"kguard/internal/route"
)

// Fact is a kind of fact that takes some work to get. They can be combined, to say what a caller may fetch.
type Fact uint

// The facts, in the order in which they are fetched. Each but State has its place in Answers.
const (
	State Fact = 1 << iota
	DNS
	Aliases
	Fate
	Protected
	Answer
	Search
	Account
	Preflight
	OwnPlan
)

// A Need is a fact that a rule has looked for in vain.
type Need struct {
	Fact Fact
	// Cluster, Route and Objects are what it is about, as far as that applies.
	Cluster cluster.Cluster
	Route   route.Route
	Objects []route.Object
	// Among are the clusters that Aliases is to look through, or those in which Search is to begin.
	Among []cluster.Cluster

	// beforeRefusing is set for one that is not worth fetching for a pass or an unknown.
	beforeRefusing bool
}

func (n Need) String() string {
	names := [...]string{"state", "DNS", "aliases", "fate", "protection", "answer", "search", "account", "preflight", "own plan"}
	return strings.TrimSuffix(names[bits.TrailingZeros(uint(n.Fact))]+" for "+n.Cluster.Locator(), " for ")
}

// Key is where the answer goes.
type Key string

// Key tells a need from others.
func (n Need) Key() Key {
	var key strings.Builder
	fmt.Fprint(&key, n.Fact, " ", n.Route.Name, " ", n.Cluster.Locator(), " ", n.Cluster.ARN, " ", n.Cluster.Name)
	for _, o := range n.Objects {
		key.WriteString(" " + o.ID())
	}
	return Key(key.String())
}

// Answers are the facts that have been fetched. A question that could not be put has no entry.
type Answers struct {
	// NotInDNS is true if DNS works, and has no such host.
	NotInDNS    map[Key]bool
	Identities  map[Key]Identity
	Fates       map[Key]cluster.Fate
	Protections map[Key]Protection
	// Proofs are what clusters have said of objects, and Searches which other cluster has some.
	Proofs   map[Key]Proof
	Searches map[Key]Found
	Accounts map[Key]SignedIn
	// Plan is what a preflight or a saved plan shows.
	Plan *Plan
	// Use says which routes a partial run would use.
	Use *Use
}

// NewAnswers returns answers with no entry.
func NewAnswers() Answers {
	return Answers{
		NotInDNS: map[Key]bool{}, Identities: map[Key]Identity{}, Fates: map[Key]cluster.Fate{}, Protections: map[Key]Protection{},
		Proofs: map[Key]Proof{}, Searches: map[Key]Found{}, Accounts: map[Key]SignedIn{},
	}
}

// Identity is what it takes EKS or the cluster itself to tell of a target.
type Identity struct {
	// Is are the clusters that it has turned out to be, at another address or in a later life. IsNot are those that it is not.
	Is, IsNot []cluster.Cluster
	// Born is set if this run has just created it.
	Born bool
}

// Proof is what came of looking for a route's objects in a cluster.
type Proof struct {
	// Found are there as state has them. Others have another identity there, and Gone are not there.
	Found, Others, Gone []route.Object
	// Err says why there was no answer.
	Err error
}

// Found is the cluster that has some of the objects that were sought, if any has.
type Found struct {
	Cluster cluster.Cluster
	Objects []route.Object
	// Incomplete is set if a cluster that may have them has not been asked, or has not answered.
	Incomplete bool
}

// SignedIn is the account that an aws provider signs in to, or why that is not known.
type SignedIn struct {
	Account string
	Err     error
}

// PlanKind says who has made a plan, and so what it can prove.
type PlanKind int

const (
	// PreflightPlan has just looked for the objects, as the run will.
	PreflightPlan PlanKind = iota
	// SavedPlan is the user's. It may have been made on another context, or with no refresh.
	SavedPlan
	// SourcesPlan has read only data sources, so it shows nothing of objects or accounts.
	SourcesPlan
)

// Plan is what a plan shows of each route, by its name.
type Plan struct {
	Kind   PlanKind
	Proofs map[string]Proof
	// Blanks has the address that a route's target comes from, where the plan leaves that unknown.
	Blanks   map[string]string
	Accounts map[string]string
	// Deletes has the clusters that it deletes or replaces.
	Deletes map[string]bool
	// Err says why it shows nothing, and Refusal is the plugin's, if that was the cause.
	Err     error
	Refusal *refusal.Refusal
}

// Use is what the run's own plan says.
type Use struct {
	// Uses has the keys of the providers that the run uses and of the clusters that it deletes, and Scripts is set if it runs any.
	Uses    map[string]bool
	Scripts bool
	// All is set if that plan could not be made.
	All bool
}

// Has reports whether the run uses a route. With no Use it may use any.
func (u *Use) Has(r route.Route) bool {
	switch {
	case u == nil || u.All:
	case r.IsProvider() || r.Kind == route.Cluster:
		return u.Uses[r.Key]
	case r.Kind == route.Scripts:
		return u.Scripts || r.RunsInPlan
	}
	return true
}

// consult returns an answer, and notes the need if there is none.
func consult[T any](t *trial, answers map[Key]T, n Need) (answer T, ok bool) {
	answer, ok = answers[n.Key()]
	if !ok {
		t.need(n)
	}
	return answer, ok
}

func (t *trial) need(n Need) { *t.needs = append(*t.needs, n) }
