package terraform

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"kguard/internal/terraform/eval"
)

var ownKey = regexp.MustCompile(`\[(\d+|"(?:[^"\\]|\\.)*")\]$`)

// splitKey takes an instance's own key off its address.
func splitKey(address string) (resource, key string) {
	if at := ownKey.FindStringSubmatchIndex(address); at != nil {
		return address[:at[0]], address[at[2]:at[3]]
	}
	return address, ""
}

// typeOf returns the resource type in an address.
func typeOf(address string) string {
	names := strings.Split("."+eval.BlockOf(address), ".")
	return names[len(names)-2]
}

func isData(address string) bool { return hasMode(address, "data") }

// isEphemeral is true of some changes in OpenTofu's plans. They change nothing.
func isEphemeral(address string) bool { return hasMode(address, "ephemeral") }

func hasMode(address, mode string) bool {
	names := strings.Split(eval.BlockOf(address), ".")
	return len(names)%2 == 1 && names[max(len(names)-3, 0)] == mode
}

// valuesOf gives the evaluator the resources of a state, as they are after these changes.
func valuesOf(instances []instance, changes []Change) eval.Resources {
	byKey := map[string]map[string]func() cty.Value{}
	set := func(resource, key string, value func() cty.Value) {
		if byKey[resource] == nil {
			byKey[resource] = map[string]func() cty.Value{}
		}
		byKey[resource][key] = value
	}
	// Of one that is being replaced, state has the new instance first.
	for _, i := range slices.Backward(instances) {
		set(i.resource, i.key, func() cty.Value { return valueOf(i.values) })
	}
	for _, c := range changes {
		if resource, key := splitKey(c.Address); !c.Actions.NoOp() && !c.Actions.Delete() {
			set(resource, key, func() cty.Value { return c.after })
		}
	}
	return func(resource string) (instances map[string]cty.Value) {
		for key, value := range byKey[resource] {
			if instances == nil {
				instances = map[string]cty.Value{}
			}
			var name string
			if json.Unmarshal([]byte(key), &name) != nil {
				name = key // a count's, or none
			}
			instances[name] = value()
		}
		return instances
	}
}
