package terraform

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"kguard/internal/cluster"
	"kguard/internal/store/safefile"
)

// planJSON is the part of a plan's JSON that is read. Values stay raw, since
// tfjson.Plan would turn every attribute of every resource into a map.
type planJSON struct {
	FormatVersion string    `json:"format_version"`
	Encrypted     *string   `json:"encrypted_data"`
	Errored       bool      `json:"errored"`
	Planned       *struct{} `json:"planned_values"`
	Configuration *struct{} `json:"configuration"`
	Variables     map[string]struct {
		Value jsontext.Value `json:"value"`
	} `json:"variables"`
	Changes []changeJSON `json:"resource_changes"`
	Drift   []changeJSON `json:"resource_drift"`
	Prior   struct {
		Values struct {
			Root moduleJSON `json:"root_module"`
		} `json:"values"`
	} `json:"prior_state"`
}

type changeJSON struct {
	Address string              `json:"address"`
	Type    string              `json:"type"`
	Deposed string              `json:"deposed"`
	Reason  tfjson.ActionReason `json:"action_reason"`
	Change  struct {
		Actions tfjson.Actions `json:"actions"`
		Before  jsontext.Value `json:"before"`
		After   jsontext.Value `json:"after"`
		Unknown jsontext.Value `json:"after_unknown"`
	} `json:"change"`
}

type moduleJSON struct {
	Resources []struct {
		Address string              `json:"address"`
		Mode    tfjson.ResourceMode `json:"mode"`
		Type    string              `json:"type"`
		Values  jsontext.Value      `json:"values"`
	} `json:"resources"`
	Children []moduleJSON `json:"child_modules"`
}

// ParsePlan reads a plan's JSON. Its errors follow the file's name in a sentence.
func ParsePlan(data []byte) (*Plan, error) {
	var raw planJSON
	// A wrapper may print more after it.
	err := json.UnmarshalDecode(jsontext.NewDecoder(safefile.Text(bytes.NewReader(data)), lenient), &raw, json.MatchCaseInsensitiveNames(true))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("is not a plan: its JSON is cut short")
	case err == nil && raw.Encrypted != nil:
		return nil, ErrEncrypted
	case err != nil, raw.FormatVersion == "", raw.Planned == nil && raw.Configuration == nil && raw.Changes == nil:
		return nil, errNoPlan
	case (&tfjson.Plan{FormatVersion: raw.FormatVersion}).Validate() != nil:
		return nil, errors.New("is a plan in a format that this kguard does not know")
	}
	plan := &Plan{Variables: map[string]cty.Value{}, Accounts: map[string]string{}, Failed: raw.Errored}
	for name, v := range raw.Variables {
		plan.Variables[name] = valueOf(v.Value)
	}
	for _, drift := range raw.Drift {
		if drift.Change.Actions.Delete() {
			plan.Vanished = append(plan.Vanished, drift.Address)
		}
	}
	deferred := map[string]bool{}
	for _, c := range raw.Changes {
		if c.Deposed == "" {
			plan.Changes = append(plan.Changes, c.change())
			deferred[c.Address] = c.Change.Actions.Read()
		}
	}
	for _, i := range raw.Prior.Values.Root.instances() {
		// What waits for the apply has at most its last value here.
		if !deferred[i.address()] {
			plan.keepPrior(i)
		}
	}
	return plan, nil
}

func (m moduleJSON) instances() (all []instance) {
	for _, r := range m.Resources {
		all = append(all, instance{resource: r.Address, kind: r.Type, data: r.Mode == tfjson.DataResourceMode, values: r.Values})
	}
	for _, child := range m.Children {
		all = append(all, child.instances()...)
	}
	return all
}

func (p *Plan) keepPrior(i instance) {
	if i.kind == awsCluster || i.kind == callerIdentity {
		p.Accounts[i.address()] = cluster.Cluster{ARN: i.attributes()["arn"]}.Account()
	}
	if i.data {
		p.reads = append(p.reads, i)
	} else {
		p.Prior = append(p.Prior, i.address())
	}
}

func (c changeJSON) change() Change {
	change := Change{Address: c.Address, Type: c.Type, Actions: c.Change.Actions, Reason: c.Reason}
	for path, mark := range flatten(valueOf(c.Change.Unknown)) {
		if name, _, _ := strings.Cut(path, "."); mark == "true" && !slices.Contains(change.Unknown, name) {
			change.Unknown = append(change.Unknown, name)
		}
	}
	if IsCluster(c.Type) && !clusterTypes[c.Type].namesakes {
		change.KeepsName = samePlace(flatten(valueOf(c.Change.Before)), flatten(valueOf(c.Change.After)))
	}
	return change
}

// samePlace reports whether two clusters have what no two can share.
func samePlace(a, b attributes) bool {
	differs := func(name string) bool { return a[name] != b[name] }
	return a["name"] != "" && !slices.ContainsFunc([]string{"name", "region", "location", "project", "resource_group_name"}, differs)
}
