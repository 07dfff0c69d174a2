package terraform

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"kguard/internal/route"

	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"
)

// FuzzState holds the stream to a reading of the whole by encoding/json.
func FuzzState(f *testing.F) {
	f.Add([]byte(devState))
	f.Add([]byte(`{"resources":[{"instances":[{"attributes":{"endpoint":"a"}}],"mode":"data","type":"kind_cluster"},
		{"type":"helm_release","instances":[{"attributes":{"metadata":{"first_deployed":1}}}]},{"instances":null}],"version":4}`))
	f.Add([]byte(`{"version":3,"modules":[{"path":["root"],"resources":{"kind_cluster.a":{"type":"kind_cluster","primary":{"attributes":{"endpoint":"a"}}}}}]}`))
	ownWords := regexp.MustCompile(`^(is cut short|is encrypted|does not parse near byte \d+|is not a Terraform state of version 3 or 4)$`)
	f.Fuzz(func(t *testing.T, data []byte) {
		state, err := ParseState(bytes.NewReader(data))
		if slow, slowErr := ParseState(iotest.OneByteReader(bytes.NewReader(data))); (err == nil) != (slowErr == nil) || !state.Equal(slow) {
			t.Fatalf("at once %+v, %v; byte by byte %+v, %v", state, err, slow, slowErr)
		}
		if err != nil {
			if !ownWords.MatchString(err.Error()) {
				t.Fatalf("the error may quote the state: %v", err)
			}
			return
		}
		if data[0] < 0x80 && !json.Valid(data) { // any other first byte starts a BOM
			t.Fatal("took what is not JSON")
		}
		var whole struct {
			Modules   json.RawMessage
			Resources []map[string]json.RawMessage
		}
		if !jsontext.Value(data).IsValid() || json.Unmarshal(data, &whole) != nil || whole.Modules != nil || !plainKeys(data, "resources") {
			return
		}
		var managed, read int
		var objects bool
		for _, r := range whole.Resources {
			var mode, kind string
			var instances []json.RawMessage
			_, _, _ = json.Unmarshal(r["mode"], &mode), json.Unmarshal(r["type"], &kind), json.Unmarshal(r["instances"], &instances)
			switch {
			case IsCluster(kind) && mode == "data":
				read += len(instances)
			case IsCluster(kind):
				managed += len(instances)
			case route.Reaches(kind) && mode != "data":
				objects = objects || len(instances) > 0
			}
		}
		// A cluster is listed once for each of its endpoints.
		fits := func(got, want int) bool { return want <= got && got <= 4*want }
		if !fits(len(state.Managed), managed) || !fits(len(state.Read), read) || state.HasObjects != objects {
			t.Fatalf("want %d managed, %d read and objects %v; got %+v", managed, read, objects, state)
		}
	})
}

// plainKeys reports whether key has no other spelling at the top, which encoding/json would take for it.
func plainKeys(data []byte, key string) bool {
	var top map[string]json.RawMessage
	return json.Unmarshal(data, &top) == nil &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(top)), func(k string) bool { return k != key && strings.EqualFold(k, key) })
}

// FuzzPlan holds the parser to terraform-json's.
func FuzzPlan(f *testing.F) {
	f.Add([]byte(`{"format_version":"1.2","variables":{"v":{"value":[1,{"a":null}]}},"resource_changes":[
		{"address":"kind_cluster.a","type":"kind_cluster","change":{"actions":["delete","create"],"before":{"name":"a"},"after":{"name":"a"},
			"after_unknown":{"id":true,"tags":{"a":false},"kube_config":[{"host":true}]}}},
		{"address":"a.b","deposed":"0","change":{"actions":["delete"],"after_unknown":false}}]}`))
	f.Add([]byte(`{"format_version":"1.2","resource_changes":[{"change":{"after_unknown":{"labels":{"true":false,"construed":false}}}}]}`))
	var marked func(mark any) bool
	marked = func(mark any) bool {
		list, _ := mark.([]any)
		object, _ := mark.(map[string]any)
		return mark == true || slices.ContainsFunc(slices.AppendSeq(list, maps.Values(object)), marked)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := ParsePlan(data)
		var theirs tfjson.Plan
		if err != nil || !jsontext.Value(data).IsValid() || json.Unmarshal(data, &theirs) != nil {
			return
		}
		if !slices.Equal(slices.Sorted(maps.Keys(plan.Variables)), slices.Sorted(maps.Keys(theirs.Variables))) {
			t.Fatalf("variables %v, want %v", plan.Variables, theirs.Variables)
		}
		want := slices.DeleteFunc(theirs.ResourceChanges, func(c *tfjson.ResourceChange) bool { return c != nil && c.DeposedKey != "" })
		if len(plan.Changes) != len(want) {
			t.Fatalf("%d changes, want %d", len(plan.Changes), len(want))
		}
		for i, got := range plan.Changes {
			if want[i] == nil || want[i].Change == nil {
				continue
			}
			marks, _ := want[i].Change.AfterUnknown.(map[string]any)
			maps.DeleteFunc(marks, func(_ string, mark any) bool { return !marked(mark) })
			if slices.Sort(got.Unknown); got.Address != want[i].Address || !slices.Equal(got.Actions, want[i].Change.Actions) ||
				!slices.Equal(got.Unknown, slices.Sorted(maps.Keys(marks))) {
				t.Fatalf("%+v, want %+v", got, want[i].Change)
			}
		}
	})
}
