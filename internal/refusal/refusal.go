// Package refusal owns what a refusal says: its reason, its evidence and its remedies.
// The rules make one, the plugin shows it and the store keeps it.
package refusal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"kguard/internal/cluster"
	"kguard/internal/escape"
)

// Reason is why a request is refused.
type Reason string

// The reasons.
const (
	WrongCluster     Reason = "wrong-cluster"
	NoSuchHost       Reason = "no-such-host"
	NotCreatedYet    Reason = "not-created-yet"
	WrongCredentials Reason = "wrong-credentials"
	UnknownTarget    Reason = "unknown-target"
	AmbiguousTarget  Reason = "ambiguous-target"
	Protected        Reason = "protected"
	// NoToken is no verdict. It records a failure that a provider may hide.
	NoToken Reason = "no-token"
)

// Reasons are all of those.
var Reasons = []Reason{WrongCluster, NoSuchHost, NotCreatedYet, AmbiguousTarget, UnknownTarget, WrongCredentials, Protected, NoToken}

// Help is the way to the reason's section of the manual.
func (r Reason) Help() Remedy {
	return Remedy{Purpose: "to learn more", Command: "kguard help " + string(r)}
}

// ExitCode is the plugin's exit code for the reason.
func (r Reason) ExitCode() int {
	return map[Reason]int{
		WrongCluster: 10, NoSuchHost: 11, NotCreatedYet: 12, WrongCredentials: 13, UnknownTarget: 14, AmbiguousTarget: 15, Protected: 16,
	}[r]
}

// Refusal is a verdict against a request, with its evidence.
type Refusal struct {
	Reason    Reason            `json:"reason"`
	Summary   string            `json:"summary"`
	Root      string            `json:"root,omitempty"`
	Workspace string            `json:"workspace,omitempty"`
	Intended  []cluster.Cluster `json:"intended,omitempty"`
	Request   cluster.Cluster   `json:"request,omitzero"`
	Remedies  []Remedy          `json:"remedies,omitempty"`
	// Override overrules the guard. Scripts and coding agents run whatever an error tells them to, so only a terminal shows it.
	Override *Remedy `json:"-"`
}

// Remedy is a way on from a refusal: a command to type, or else advice.
type Remedy struct {
	Purpose string `json:"purpose"`
	Command string `json:"command,omitempty"`
	Advice  string `json:"advice,omitempty"`
}

// Redacted returns the refusal without the texts that are hidden, for a record.
func (r Refusal) Redacted() (redacted Refusal) {
	encoded, _ := json.Marshal(r) // it is plain data
	_ = json.Unmarshal([]byte(escape.RedactJSON(string(encoded))), &redacted)
	redacted.Reason = r.Reason
	return redacted
}

// Details are the lines of remedies that follow the summary.
func (r Refusal) Details() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, remedy := range r.Remedies {
		fmt.Fprintf(table, "  %s:\t%s\n", escape.Text(remedy.Purpose), escape.Text(cmp.Or(remedy.Command, remedy.Advice)))
	}
	_ = table.Flush() // a Builder takes every write
	return b.String()
}

// Pruned is the refusal of the placeholder that stands in for a pruned current context.
func Pruned(context string) Refusal {
	return Refusal{
		Reason:  NoSuchHost,
		Summary: fmt.Sprintf("the current context was %s, which was pruned because its cluster is gone", context),
		Remedies: []Remedy{
			{Purpose: "to go on", Advice: "switch with kubectl config use-context NAME or, in a Terraform root, with kguard use"},
			{Purpose: "if its cluster is not gone", Command: "kguard restore " + escape.Operand(context)},
		},
	}
}
