// Package terraform owns what kguard knows of a root. It reads the root's backend,
// state and plans, and changes none of them.
package terraform

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"kguard/internal/caller"
	"kguard/internal/process"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform/eval"
)

// Root is a root module with a workspace selected.
type Root struct {
	// Dir is where Terraform runs. Home is where the user works, which for
	// Terragrunt is the unit's directory and not its cache.
	Dir, Home string
	Selection

	// Run is the run at work in this root, if the caller is bound to it.
	Run *caller.Run
	Env process.Env
	// Vars stand in for a run's options, and Values, a plan's variables, take the place of all others.
	Vars   []eval.VarOption
	Values map[string]cty.Value

	// Partial has its configuration read without the modules that are not installed.
	Partial bool

	// Resolver finds the cluster of a kubernetes backend. With none, the system's does.
	Resolver *net.Resolver

	// Saved is the plan that it is judged by, if kguard can unpack it.
	Saved *Plan

	dataDir string
	backend backendRecord
	// found is the selection that the data directory has, which may have changed since the run's was made.
	found Selection
}

// ErrNoRoot is the error of a command that needs one.
var ErrNoRoot = errors.New("this directory is not a Terraform root")

// IsRoot reports whether dir holds a configuration, a state or a Terragrunt unit.
func IsRoot(dir string) bool {
	return hasEntry(dir, func(name string) bool {
		return isConfigFile(name) || marksRoot(name)
	})
}

func hasEntry(dir string, match func(name string) bool) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return match(e.Name()) })
}

func isConfigFile(name string) bool {
	ext := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return (ext == ".tf" || ext == ".tofu") && !strings.HasPrefix(name, ".")
}

// RootOf returns the root that a run works in.
func RootOf(r *caller.Run) (*Root, error) {
	root, err := OpenRoot(r.Dir, r.Env)
	if err != nil {
		return nil, err
	}
	root.Run = r
	if path := r.SavedPlan(); path != "" {
		data, _ := readPlanFile(path) // nothing is no plan
		if plan, err := unpackPlan(data); err == nil {
			root.Follow(plan)
		}
	}
	if state := r.Option("state"); state != "" && root.StateFile != "" {
		root.StateFile = root.path(state)
		root.identify()
	}
	return root, nil
}

// Follow takes the variables of a plan and, from a saved one, the state, backend and workspace, whatever the directory has now.
func (r *Root) Follow(plan *Plan) {
	r.Values = plan.Variables
	if plan.stored != nil {
		r.Saved = plan
	}
	if plan.backend.Type != "" {
		r.Workspace = cmp.Or(plan.workspace, "default")
		r.useBackend(plan.backend)
	}
}

// SavedState returns the state from which the plan that the run applies has started.
func (r *Root) SavedState() State { return r.Saved.stored.state() }

// OpenRoot returns the root in dir, as a run with the environment env would see it.
func OpenRoot(dir string, env process.Env) (*Root, error) {
	r := &Root{Dir: dir, Home: unitOf(dir), Env: env}
	r.dataDir = r.path(cmp.Or(env.Get("TF_DATA_DIR"), ".terraform"))
	// Like Terraform, take a selection that cannot be read for the default.
	selected, err := safefile.ReadFile(filepath.Join(r.dataDir, workspaceFile), maxRecord)
	if safefile.IsPast(err) {
		return nil, err
	}
	r.Workspace = cmp.Or(env.Get("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")

	backend, err := r.readBackend()
	if err != nil {
		return nil, err
	}
	r.useBackend(backend)
	return r, nil
}

func (r *Root) useBackend(backend backendRecord) {
	r.backend, r.Backend, r.StateFile = backend, cmp.Or(backend.Type, "local"), ""
	if r.Backend == "local" {
		r.StateFile = r.path(localState(backend.setting("path"), backend.setting("workspace_dir"), r.Workspace))
	}
	r.identify()
}

// RunsRemotely reports whether a plan would be a run in a queue elsewhere.
func (r *Root) RunsRemotely() bool { return r.Backend == "cloud" || r.Backend == "remote" }

// localState returns where the local backend keeps a workspace.
func localState(path, workspaceDir, workspace string) string {
	if workspace == "" || workspace == "default" {
		return cmp.Or(path, "terraform.tfstate")
	}
	return filepath.Join(cmp.Or(workspaceDir, "terraform.tfstate.d"), workspace, "terraform.tfstate")
}

// LocalWorkspaces returns the file of each workspace, if the backend is local.
func (r *Root) LocalWorkspaces() map[string]string {
	if r.Backend != "local" {
		return nil
	}
	path, dir := r.backend.setting("path"), r.backend.setting("workspace_dir")
	files := map[string]string{"default": r.path(localState(path, dir, "default"))}
	entries, _ := os.ReadDir(r.path(cmp.Or(dir, "terraform.tfstate.d")))
	for _, entry := range entries {
		files[entry.Name()] = r.path(localState(path, dir, entry.Name()))
	}
	return files
}

// Binary returns the program of the root's run, or "" if it has none.
func (r *Root) Binary() string {
	if r.Run == nil {
		return ""
	}
	path, _ := r.Run.Executable()
	return path
}

// ErrNotInitialised ends the errors of CheckInitialised.
var ErrNotInitialised = errors.New("init")

// CheckInitialised fails if the configuration has a backend that init has not
// recorded, so that there is no telling where the state is.
func (r *Root) CheckInitialised() error {
	if r.Run != nil || r.Saved != nil || r.backend.Type != "" {
		return nil
	}
	if isUnit(r.Dir) {
		return fmt.Errorf("the unit %s has no root in its cache; run terragrunt %w", r.Dir, ErrNotInitialised)
	}
	if _, err := os.Stat(r.StateFile); err == nil {
		return nil
	}
	backend, err := eval.ReadBackend(r.Dir, r.IsTofu())
	if backend.Type != "" {
		r.Backend = backend.Type
		return fmt.Errorf("the %s backend of %s is not initialised; run terraform %w", backend.Type, r.Dir, ErrNotInitialised)
	}
	return err
}

// CheckConfigured fails if there is no configuration where Terraform would run.
func (r *Root) CheckConfigured() error {
	if hasEntry(r.Dir, isConfigFile) {
		return nil
	}
	return cmp.Or(r.CheckInitialised(), fmt.Errorf("%s has no Terraform configuration", r.Dir))
}

// IsTofu reports whether the root is OpenTofu's.
func (r *Root) IsTofu() bool {
	if r.Run != nil && r.Run.IsTofu() {
		return true
	}
	lock, err := safefile.ReadFile(r.path(lockFile), maxRecord)
	if err != nil && r.Run == nil {
		// Before init, only its files can tell.
		return hasEntry(r.Dir, func(name string) bool { return isConfigFile(name) && strings.Contains(name, ".tofu") })
	}
	return isTofuLock(lock)
}

const lockFile = ".terraform.lock.hcl"

func isTofuLock(lock []byte) bool {
	return bytes.Contains(lock, []byte(`provider "registry.opentofu.org/`))
}

// Configuration reads the root's configuration, with the variables of its run.
func (r *Root) Configuration() (*eval.Config, error) { return eval.Load(r.options()) }

func (r *Root) options() eval.Options {
	opts := eval.Options{Dir: r.Dir, DataDir: r.dataDir, Workspace: r.Workspace, Tofu: r.IsTofu(), Env: r.Env, Values: r.Values, Partial: r.Partial}
	if r.Run == nil {
		// Terragrunt passes a unit's inputs only to the runs that it starts.
		opts.VarsUnknown = r.Home != r.Dir || r.InUnit()
		opts.Vars = append(variables(caller.NextPlan(r.Env)), r.Vars...)
		return opts
	}
	opts.Vars = variables(r.Run)
	if plan := r.Run.SavedPlan(); plan != "" {
		opts.SavedPlan, opts.VarsUnknown = plan, r.Values == nil
	}
	return opts
}

func (r *Root) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Dir, name)
}

// variables returns a run's -var and -var-file options, in order.
func variables(run *caller.Run) (vars []eval.VarOption) {
	for _, o := range run.Options {
		if o.Name == "var" || o.Name == "var-file" {
			vars = append(vars, eval.VarOption{File: o.Name == "var-file", Value: o.Value})
		}
	}
	return vars
}
