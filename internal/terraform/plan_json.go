package terraform

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"kguard/internal/store/safefile"
)

// planJSON is the part of a plan's JSON that is read. Values stay raw, since
// tfjson.Plan would turn every attribute of every resource into a map.
type planJSON struct {
	FormatVersion string    `json:"format_version"`
	Encrypted     *string   `json:"encrypted_data"`
	Bookmark      *int      `json:"remote_plan_format"`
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
	Address  string              `json:"address"`
	Type     string              `json:"type"`
	Previous string              `json:"previous_address"`
	Deposed  string              `json:"deposed"`
	Reason   tfjson.ActionReason `json:"action_reason"`
	Change   struct {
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
	case err == nil && raw.Bookmark != nil:
		return nil, errBookmark
	case err != nil, raw.FormatVersion == "", raw.Planned == nil && raw.Configuration == nil && raw.Changes == nil:
		return nil, errNoPlan
	case (&tfjson.Plan{FormatVersion: raw.FormatVersion}).Validate() != nil:
		return nil, errors.New("is a plan in a format that this kguard does not know")
	}
	plan := &Plan{Variables: map[string]cty.Value{}, Failed: raw.Errored, prior: snapshot{instances: raw.Prior.Values.Root.instances()}}
	for name, v := range raw.Variables {
		plan.Variables[name] = valueOf(v.Value)
	}
	for _, drift := range raw.Drift {
		if drift.Change.Actions.Delete() {
			plan.Vanished = append(plan.Vanished, drift.Address)
		}
	}
	for _, c := range raw.Changes {
		if c.Deposed == "" && !isEphemeral(c.Address) {
			plan.Changes = append(plan.Changes, c.change())
		}
	}
	// Only a destroy deletes without a reason.
	plan.Destroys = slices.ContainsFunc(plan.Changes, func(c Change) bool { return c.Actions.Delete() && !c.HasReason })
	return plan, nil
}

func (m moduleJSON) instances() (all []instance) {
	for _, r := range m.Resources {
		resource, key := splitKey(r.Address)
		all = append(all, instance{resource: resource, key: key, kind: r.Type, data: r.Mode == tfjson.DataResourceMode, values: r.Values})
	}
	for _, child := range m.Children {
		all = append(all, child.instances()...)
	}
	return all
}

func (c changeJSON) change() Change {
	change := Change{Address: c.Address, Previous: c.Previous, Type: c.Type, Actions: c.Change.Actions, HasReason: c.Reason != ""}
	if change.Actions.NoOp() {
		return change
	}
	after := map[string]cty.Value{}
	if known := valueOf(c.Change.After); known.Type().IsObjectType() {
		maps.Copy(after, known.AsValueMap())
	}
	for path, mark := range flatten(valueOf(c.Change.Unknown)) {
		if name, _, _ := strings.Cut(path, "."); mark == "true" {
			after[name] = cty.DynamicVal
		}
	}
	return change.withValues(valueOf(c.Change.Before), cty.ObjectVal(after))
}
