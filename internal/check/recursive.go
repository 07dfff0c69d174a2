package check

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"kguard/config"
	"kguard/internal/evidence"
	"kguard/internal/status"
	"kguard/internal/store/safefile"
	"kguard/internal/terminal"
	"kguard/internal/terraform"
	"kguard/internal/terraform/eval"
)

// Tree is the outcome of checking every root below a directory. Its JSON only ever gains fields.
type Tree struct {
	Roots []Checked `json:"roots"`
	// Modules are the directories that were passed over, since they look like shared modules.
	Modules []string `json:"modules"`
	// Notes are about no one root, such as a pin that matches none.
	Notes []string `json:"notes"`
	// Strict has each gap shown by itself, and count as a failure. Otherwise they are summed up.
	Strict bool `json:"-"`
}

// Checked is a root's report, with what the check left out.
type Checked struct {
	// Dir is from the directory that was searched.
	Dir string `json:"dir"`
	// Complete is set if nothing is Unchecked, which says what could not be read or judged.
	Complete  bool     `json:"complete"`
	Unchecked []string `json:"unchecked"`
	Report

	// home is where the user works, and runDir where Terraform does.
	home, runDir string
}

// localRules hold whatever is in a module that is not installed.
var localRules = []string{"ambient-provider", "old-exec-version", "static-token", "unknown-context"}

// Recursive checks every root and Terragrunt unit in and below dir. It runs no program and uses no network.
func Recursive(ctx context.Context, setup evidence.Setup, dir string) (Tree, error) {
	top, err := safefile.RealDir(dir)
	if err != nil {
		return Tree{}, err
	}
	setup.Settings.TFDir = "" // it would put one root in the place of each
	setup.NoKubeconfig = setup.Kubeconfig == ""
	tree := Tree{Modules: []string{}}
	var roots []terraform.Found
	looking := terminal.Start("looking for roots", 0)
	all := terraform.Find(top)
	looking.End()
	for _, found := range all {
		if found.Shared {
			tree.Modules = append(tree.Modules, from(top, found.Dir))
		} else {
			roots = append(roots, found)
		}
	}
	if len(roots) == 0 {
		return Tree{}, errors.New("there is no Terraform root or Terragrunt unit in or below " + dir)
	}
	if tree.Notes, err = idlePins(top, roots); err != nil {
		return Tree{}, err
	}
	tree.Roots = make([]Checked, len(roots))
	progress := terminal.Start("checking roots", len(roots))
	defer progress.End()
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for i, found := range roots {
		checks.Go(func() error {
			tree.Roots[i] = checkFound(ctx, setup, found)
			tree.Roots[i].Dir = from(top, found.Dir)
			progress.Step()
			// Broken pins are an error. As a gap, they would pass where gaps are allowed.
			_, err := config.FindPin(config.Place{Dir: found.Dir})
			return cmp.Or(ctx.Err(), err)
		})
	}
	return tree, checks.Wait()
}

func checkFound(ctx context.Context, setup evidence.Setup, found terraform.Found) Checked {
	if found.Err != nil {
		return unreadable(found.Dir, found.Err)
	}
	checked, err := checkOffline(ctx, setup, found.Dir, false)
	if missing := err; errors.Is(missing, eval.ErrNotInstalled) {
		checked, err = checkOffline(ctx, setup, found.Dir, true)
		checked.doubt(cmp.Or(errors.Unwrap(missing), missing)) // without "nothing was checked"
	}
	if err != nil {
		return unreadable(found.Dir, err)
	}
	for i, f := range checked.Findings {
		// The root may well be run with other values.
		checked.Findings[i].Note = f.Note || f.ByDefault
		if _, err := os.Stat(filepath.Join(checked.home, f.File)); err != nil {
			checked.Findings[i].File = from(checked.home, filepath.Join(checked.runDir, f.File))
		}
	}
	return checked
}

func checkOffline(ctx context.Context, setup evidence.Setup, dir string, partial bool) (Checked, error) {
	ev := evidence.InDir(ctx, setup, dir, evidence.Offline)
	if root, _ := ev.Root(); root != nil { // Check reports the error
		root.Partial = partial
		if setup.NoKubeconfig {
			root.Env = slices.DeleteFunc(slices.Clone(root.Env), choosesCluster)
		}
	}
	report, err := Check(ev, "", nil)
	if err != nil {
		return Checked{}, err
	}
	return Of(ev, report), nil
}

// choosesCluster reports whether an entry of the environment is one by which providers find a cluster.
func choosesCluster(entry string) bool {
	return strings.HasPrefix(strings.TrimPrefix(entry, "HELM_"), "KUBE")
}

// Of returns the report that Check made of some evidence, with what it left out. To lack a plan is no gap.
func Of(ev *evidence.Evidence, report Report) Checked {
	root, _ := ev.Root()
	c := Checked{Dir: ".", Unchecked: []string{}, Report: report, home: root.Home, runDir: root.Dir}
	for _, n := range report.NotRun {
		if n.Why != needsPlan && !slices.Contains(c.Unchecked, n.Why) {
			c.Unchecked = append(c.Unchecked, n.Why)
		}
	}
	if report.PlanFailed {
		c.Unchecked = append(c.Unchecked, "the plan failed, so it shows only some of its changes")
	}
	c.Complete = len(c.Unchecked) == 0
	return c
}

// doubt takes back all that a missing module could prove wrong.
func (c *Checked) doubt(missing error) {
	c.Complete, c.Unchecked = false, []string{missing.Error()}
	c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool { return !slices.Contains(localRules, f.Rule) })
	c.NotRun = slices.DeleteFunc(c.NotRun, func(n NotRun) bool { return !slices.Contains(localRules, n.Rule) })
	for _, rule := range rules {
		if !slices.Contains(localRules, rule.name) {
			c.NotRun = append(c.NotRun, NotRun{rule.name, missing.Error()})
		}
	}
	for i := range c.Routes {
		c.Routes[i].Answer, c.Routes[i].Evidence, c.Routes[i].Refusal = status.Undecided, "a module is not installed", nil
	}
}

func unreadable(dir string, err error) Checked {
	c := Checked{Unchecked: []string{err.Error()}, Report: Report{Findings: []Finding{}, Routes: []status.Route{}}, home: dir, runDir: dir}
	c.Intent = status.NoIntent()
	for _, rule := range rules {
		c.NotRun = append(c.NotRun, NotRun{rule.name, err.Error()})
	}
	return c
}

// Fails reports whether any root has a finding that is more than a note.
func (t Tree) Fails() bool { return slices.ContainsFunc(t.Roots, Checked.Fails) }

// Incomplete counts the roots that were not fully checked.
func (t Tree) Incomplete() (n int) {
	for _, c := range t.Roots {
		if !c.Complete {
			n++
		}
	}
	return n
}

// from returns a path as seen from a directory. Both are absolute.
func from(dir, path string) string {
	rel, _ := filepath.Rel(dir, path)
	return cmp.Or(rel, path)
}
