package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/process"
)

// Root is a root module with a workspace selected.
type Root struct {
	Dir       string
	Workspace string
	// Backend is the backend's type, such as "local" or "s3".
	Backend string
	// StateFile is set for the local backend.
	StateFile string

	// Run is the run at work in this root, if the caller is bound to it.
	Run *Run
	Env process.Env

	dataDir string
}

// IsRoot reports whether dir holds a configuration or a state.
func IsRoot(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return isConfigFile(e.Name()) || e.Name() == "terraform.tfstate" || e.Name() == "terraform.tfstate.d"
	})
}

func isConfigFile(name string) bool {
	ext := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return (ext == ".tf" || ext == ".tofu") && !strings.HasPrefix(name, ".")
}

// Root returns the root that the run works in.
func (r *Run) Root() (*Root, error) {
	root, err := OpenRoot(r.Dir, r.Env)
	if err != nil {
		return nil, err
	}
	root.Run = r
	if state := r.option("state"); state != "" && root.StateFile != "" {
		root.StateFile = root.path(state)
	}
	return root, nil
}

// OpenRoot returns the root in dir, as a run with the environment env would see it.
func OpenRoot(dir string, env process.Env) (*Root, error) {
	r := &Root{Dir: dir, Env: env}
	r.dataDir = r.path(cmp.Or(env.Get("TF_DATA_DIR"), ".terraform"))
	// Like Terraform, take a selection that cannot be read for the default.
	selected, _ := os.ReadFile(filepath.Join(r.dataDir, "environment"))
	r.Workspace = cmp.Or(env.Get("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")

	backend, err := r.readBackend()
	if err != nil {
		return nil, err
	}
	r.Backend = cmp.Or(backend.Type, "local")
	if r.Backend == "local" {
		r.StateFile = r.path(cmp.Or(backend.Config.Path, "terraform.tfstate"))
		if r.Workspace != "default" {
			r.StateFile = filepath.Join(r.path(cmp.Or(backend.Config.WorkspaceDir, "terraform.tfstate.d")), r.Workspace, "terraform.tfstate")
		}
	}
	return r, nil
}

// backendRecord is the part of what init recorded that says where state lives.
// The rest of that file can hold secrets.
type backendRecord struct {
	Type   string `json:"type"`
	Config struct {
		Path         string `json:"path"`
		WorkspaceDir string `json:"workspace_dir"`
	} `json:"config"`
}

func (r *Root) readBackend() (backendRecord, error) {
	var record struct {
		Backend backendRecord `json:"backend"`
	}
	path := filepath.Join(r.dataDir, "terraform.tfstate")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return backendRecord{}, nil
	}
	if err != nil {
		return backendRecord{}, err
	}
	if json.Unmarshal(data, &record) != nil {
		return backendRecord{}, fmt.Errorf("backend record %s does not parse; run terraform init", path)
	}
	return record.Backend, nil
}

func (r *Root) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Dir, name)
}
