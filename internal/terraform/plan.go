package terraform

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform/eval"
)

// showDeadline allows for the start of every provider, whose schemas `show` needs.
const showDeadline = 2 * time.Minute

// Plan is what kguard keeps of a plan. One that failed has only some of its changes.
type Plan struct {
	Variables map[string]cty.Value
	Changes   []Change
	Failed    bool
	// Prior are the addresses of the managed instances in the state that it started from.
	Prior []string
	// Vanished are those of stored state that its refresh did not find.
	Vanished []string
	// Accounts has, by address, the AWS account in which it found each EKS cluster and aws_caller_identity.
	Accounts map[string]string

	// reads are the data sources of clusters and remote states, as the plan has read them.
	reads []priorResource
}

// Change is what a plan does to one instance.
type Change struct {
	Address, Type string
	Actions       tfjson.Actions
	Reason        tfjson.ActionReason
	// KeepsName is set when its name and region are known to stay as they are.
	KeepsName bool
	// Unknown are the attributes of which some part is known only after the apply.
	Unknown []string
}

var errNoPlan = errors.New("is not a plan: give what `terraform plan -out` saved, or what `terraform show -json` prints of that")

// ReadPlan reads a saved plan or its JSON. binary says which program shows a
// saved one, given whether OpenTofu made it. Errors never quote the plan.
func (r *Root) ReadPlan(ctx context.Context, path string, binary func(tofu bool) string) (*Plan, error) {
	if _, err := os.Stat(path); err != nil && r.Home != r.Dir {
		path = r.path(path) // Terragrunt saves it where it runs
	}
	data, err := readPlanFile(path)
	switch {
	case errors.Is(err, syscall.EISDIR):
		return nil, fmt.Errorf("%s %w", path, errNoPlan)
	case safefile.IsPast(err):
		return nil, fmt.Errorf("%s %w", path, err)
	case err != nil:
		return nil, err
	}
	var plan *Plan
	archive, zipErr := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case zipErr != nil:
		if plan, err = ParsePlan(data); errors.Is(err, ErrEncrypted) {
			plan, err = r.show(ctx, binary(true), path)
		}
	case !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "tfplan" }):
		err = errNoPlan
	default:
		if _, err = eval.PlanPart(archive, "tfplan"); err == nil {
			lock, _ := eval.PlanPart(archive, lockFile)
			plan, err = r.show(ctx, binary(isTofuLock(lock)), path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return plan, nil
}

// readPlanFile also takes a pipe, since the user names the plan.
func readPlanFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && safefile.Size(info.Size()) > eval.MaxPlan {
		return nil, safefile.Past("%s", eval.MaxPlan)
	}
	return io.ReadAll(safefile.Reader(f, eval.MaxPlan))
}

func (r *Root) show(ctx context.Context, binary, path string) (*Plan, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := within(ctx, showDeadline)
	defer cancel()
	out, err := r.output(ctx, eval.MaxPlan, binary, "show", "-json", path)
	if safefile.IsPast(err) {
		return nil, safefile.Past("%s as JSON", eval.MaxPlan)
	} else if err != nil {
		return nil, fmt.Errorf("cannot be read with %s show -json (%w); run that to see why, and give check what it prints", filepath.Base(binary), err)
	}
	return ParsePlan(out)
}

// planJSON is the part of a plan's JSON that is read. Values stay raw, since
// terraform-json would turn every attribute of every resource into a map.
type planJSON struct {
	FormatVersion string    `json:"format_version"`
	Encrypted     *string   `json:"encrypted_data"`
	Errored       bool      `json:"errored"`
	Planned       *struct{} `json:"planned_values"`
	Configuration *struct{} `json:"configuration"`
	Variables     map[string]struct {
		Value json.RawMessage `json:"value"`
	} `json:"variables"`
	Changes []struct {
		Address string              `json:"address"`
		Type    string              `json:"type"`
		Deposed string              `json:"deposed"`
		Reason  tfjson.ActionReason `json:"action_reason"`
		Change  struct {
			Actions tfjson.Actions  `json:"actions"`
			Before  json.RawMessage `json:"before"`
			After   json.RawMessage `json:"after"`
			Unknown json.RawMessage `json:"after_unknown"`
		} `json:"change"`
	} `json:"resource_changes"`
	Drift []struct {
		Address string `json:"address"`
		Change  struct {
			Actions tfjson.Actions `json:"actions"`
		} `json:"change"`
	} `json:"resource_drift"`
	Prior struct {
		Values struct {
			Root priorModule `json:"root_module"`
		} `json:"values"`
	} `json:"prior_state"`
}

type priorModule struct {
	Resources []priorResource `json:"resources"`
	Children  []priorModule   `json:"child_modules"`
}

type priorResource struct {
	Address string              `json:"address"`
	Mode    tfjson.ResourceMode `json:"mode"`
	Type    string              `json:"type"`
	Values  json.RawMessage     `json:"values"`
}

func (p *Plan) keepPrior(m priorModule) {
	for _, r := range m.Resources {
		if r.Type == awsCluster || r.Type == callerIdentity {
			var found struct {
				ARN string `json:"arn"`
			}
			_ = json.Unmarshal(r.Values, &found) // with no ARN there is no account
			p.Accounts[r.Address] = cluster.Cluster{ARN: found.ARN}.Account()
		}
		if r.Mode == tfjson.ManagedResourceMode {
			p.Prior = append(p.Prior, r.Address)
		} else if hasRow(r.Type) || r.Type == remoteState {
			p.reads = append(p.reads, r)
		}
	}
	for _, child := range m.Children {
		p.keepPrior(child)
	}
}

// Reads returns what the plan has read of clusters, and of the outputs that these remote states are asked for.
func (p *Plan) Reads(remotes []route.Remote) (fresh route.Stored) {
	for _, r := range p.reads {
		if t, ok := clusterTypes[r.Type]; ok {
			if a, err := attributesOf(r.Values, nil); err == nil {
				fresh.Read = append(fresh.Read, t.read(a, r.Address))
			}
		} else if i := slices.IndexFunc(remotes, func(remote route.Remote) bool { return remote.Address == r.Address }); i >= 0 {
			wanted := slices.Sorted(maps.Keys(remotes[i].Outputs))
			if a, err := attributesOf(asStored(r.Values), wanted); err == nil {
				fresh.Remotes = append(fresh.Remotes, storedRemote(r.Address, a, wanted))
			}
		}
	}
	return fresh
}

func attributesOf(values []byte, outputs []string) (attributes, error) {
	p, a := stateParser{clipper: newClipper(bytes.NewReader(values)), outputs: outputPaths(outputs)}, attributes{}
	return a, p.flatten(a, "")
}

// asStored wraps the attributes of a terraform_remote_state that may be of any type, as a state does and a plan does not.
func asStored(values json.RawMessage) []byte {
	var remote map[string]json.RawMessage
	if json.Unmarshal(values, &remote) != nil {
		return nil
	}
	for _, name := range []string{"config", "outputs"} {
		if value, ok := remote[name]; ok {
			remote[name] = fmt.Appendf(nil, `{"value":%s}`, value)
		}
	}
	stored, _ := json.Marshal(remote) // each part has just been read as JSON
	return stored
}

// ParsePlan reads a plan's JSON. Its errors follow the file's name in a sentence.
func ParsePlan(data []byte) (*Plan, error) {
	// A buffer that has to grow would double the memory that a large plan takes.
	text := bytes.NewBuffer(make([]byte, 0, len(data)+bytes.MinRead))
	_, _ = text.ReadFrom(safefile.Text(bytes.NewReader(data))) // what is damaged is no plan
	if eval.JSONTooDeep(text.Bytes()) {
		return nil, eval.ErrTooDeep
	}
	var raw planJSON
	// This decoder reads a buffer in place, where the standard one would copy all of it.
	dec := jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := jsonv2.UnmarshalDecode(dec, &raw, jsonv2.MatchCaseInsensitiveNames(true))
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
	plan.keepPrior(raw.Prior.Values.Root)
	for _, drift := range raw.Drift {
		if drift.Change.Actions.Delete() {
			plan.Vanished = append(plan.Vanished, drift.Address)
		}
	}
	for name, v := range raw.Variables {
		var value ctyjson.SimpleJSONValue
		if len(v.Value) > eval.MaxVariable || value.UnmarshalJSON(v.Value) != nil {
			value.Value = cty.DynamicVal
		}
		plan.Variables[name] = value.Value
	}
	for _, c := range raw.Changes {
		if c.Deposed != "" {
			continue
		}
		change := Change{Address: c.Address, Type: c.Type, Actions: c.Change.Actions, Reason: c.Reason, Unknown: unknownIn(c.Change.Unknown)}
		if IsCluster(c.Type) && !clusterTypes[c.Type].namesakes {
			before := placeOf(c.Change.Before)
			change.KeepsName = before.Name != "" && before == placeOf(c.Change.After)
		}
		if change.Actions.Read() {
			// What waits for the apply has at most its last value here.
			delete(plan.Accounts, c.Address)
			plan.reads = slices.DeleteFunc(plan.reads, func(r priorResource) bool { return r.Address == c.Address })
		}
		plan.Changes = append(plan.Changes, change)
	}
	return plan, nil
}

// place is what no two clusters can share.
type place struct {
	Name     string `json:"name"`
	Region   string `json:"region"`
	Location string `json:"location"`
	Project  string `json:"project"`
	Group    string `json:"resource_group_name"`
}

func placeOf(values json.RawMessage) (p place) {
	_ = json.Unmarshal(values, &p) // what is absent or unknown is no name
	return p
}

var jsonStrings = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(\\.|[^"\\])*"`) })

func unknownIn(marks json.RawMessage) (names []string) {
	var byAttribute map[string]json.RawMessage
	_ = json.Unmarshal(marks, &byAttribute) // a deletion has false here
	for name, mark := range byAttribute {
		// A mark is true, or lists and objects with true among their leaves. Its only strings are keys.
		if bytes.Contains(jsonStrings().ReplaceAll(mark, nil), []byte("true")) {
			names = append(names, name)
		}
	}
	return names
}
