package terraform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"kguard/internal/store/safefile"
)

const (
	maxPlan safefile.Size = 256 << 20
	// showDeadline allows for the start of every provider, whose schemas `show` needs.
	showDeadline = 2 * time.Minute
)

// Plan is what kguard keeps of a plan. One that failed has only some of its changes. It holds secrets, so it is never recorded.
type Plan struct {
	Variables map[string]cty.Value
	Changes   []Change
	// Destroys is set if it was made with -destroy.
	Failed, Destroys bool
	// Vanished are the addresses of the instances that its refresh did not find.
	Vanished []string

	// prior is the state after its refresh.
	prior snapshot
	// stored, backend and workspace are where it started from. Only a saved plan has them, and not its JSON.
	stored    *snapshot
	backend   backendRecord
	workspace string
	byBlock   map[string][]Change
}

// Change is what a plan does to one instance.
type Change struct {
	Address, Type string
	// Previous is its address before a move.
	Previous string
	Actions  tfjson.Actions
	// HasReason is set for a deletion that is not simply part of a destroy.
	HasReason bool
	// KeepsName is set when its name and region are known to stay as they are.
	KeepsName bool
	// Unknown are the attributes of which some part is known only after the apply.
	Unknown []string

	// provider is the address of its provider's configuration, if the plan says.
	provider string
	after    cty.Value
}

// withValues completes a change from the values before and after it.
func (c Change) withValues(before, after cty.Value) Change {
	c.after = after
	if after.IsKnown() && !after.IsNull() && after.Type().IsObjectType() {
		for name, value := range after.Elements() {
			if !value.IsWhollyKnown() {
				c.Unknown = append(c.Unknown, name.AsString())
			}
		}
	}
	if IsCluster(c.Type) && !clusterTypes[c.Type].namesakes {
		c.KeepsName = samePlace(flatten(before), flatten(after))
	}
	return c
}

// samePlace reports whether two clusters have what no two can share.
func samePlace(a, b attributes) bool {
	differs := func(name string) bool { return a[name] != b[name] }
	return a["name"] != "" && !slices.ContainsFunc([]string{"name", "region", "location", "project", "resource_group_name"}, differs)
}

// Prior returns the addresses of the managed instances in the state that the plan has refreshed.
func (p *Plan) Prior() (addresses []string) {
	for _, i := range p.prior.instances {
		if !i.data {
			addresses = append(addresses, i.address())
		}
	}
	return addresses
}

var (
	errNoPlan   = errors.New("is not a plan: give what `terraform plan -out` saved, or what `terraform show -json` prints of that")
	errBookmark = errors.New("is a bookmark of a run on HCP Terraform, not a plan: save what `terraform show -json` prints of it, and give that")
)

// ReadPlan reads a saved plan or its JSON. If kguard cannot unpack a saved one itself, binary
// says which program shows it, given whether OpenTofu made it. Errors never quote the plan.
func (r *Root) ReadPlan(ctx context.Context, path string, binary func(tofu bool) string) (*Plan, error) {
	if _, err := os.Stat(path); err != nil && r.Home != r.Dir {
		path = r.path(path) // Terragrunt saves it where it runs
	}
	data, err := readPlanFile(path)
	var plan *Plan
	switch {
	case errors.Is(err, syscall.EISDIR):
		err = errNoPlan
	case safefile.IsPast(err):
	case err != nil:
		return nil, err
	case bytes.HasPrefix(data, []byte("PK")):
		plan, err = unpackPlan(data)
	default:
		plan, err = ParsePlan(data)
	}
	if unknown, ok := errors.AsType[unknownFormat](err); ok || errors.Is(err, ErrEncrypted) {
		plan, err = r.show(ctx, binary(!ok || unknown.tofu), path)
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
	return io.ReadAll(safefile.Reader(f, maxPlan))
}

func (r *Root) show(ctx context.Context, binary, path string) (*Plan, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := within(ctx, showDeadline)
	defer cancel()
	out, err := r.output(ctx, maxPlan, binary, "show", "-json", path)
	if safefile.IsPast(err) {
		return nil, safefile.Past("%s as JSON", maxPlan)
	} else if err != nil {
		return nil, fmt.Errorf("cannot be read with %s show -json (%w); run that to see why, and give check what it prints", filepath.Base(binary), err)
	}
	return ParsePlan(out)
}
