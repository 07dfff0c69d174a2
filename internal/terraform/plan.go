package terraform

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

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
	reads []instance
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

// Reads returns what the plan has read of clusters, and of the outputs that these remote states are asked for.
func (p *Plan) Reads(remotes []route.Remote) route.Stored {
	var wanted []string
	for _, remote := range remotes {
		wanted = slices.AppendSeq(wanted, maps.Keys(remote.Outputs))
	}
	return snapshot{instances: p.reads}.state(wanted).Stored
}
