package terraform

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"

	"kguard/internal/cache"
	"kguard/internal/safefile"
	"kguard/internal/terraform/eval"
)

// maxRecord is for what init records, and for a list of workspaces.
const maxRecord safefile.Size = 16 << 20

// backendRecord is what init recorded of the backend. It can hold secrets.
type backendRecord struct {
	Type   string                     `json:"type"`
	Config map[string]json.RawMessage `json:"config"`
}

func (b backendRecord) setting(name string) string {
	var value string
	_ = json.Unmarshal(b.Config[name], &value) // absent, null and not text all count as unset
	return value
}

func (r *Root) readBackend() (backendRecord, error) {
	var record struct {
		Backend backendRecord `json:"backend"`
	}
	path := filepath.Join(r.dataDir, "terraform.tfstate")
	data, err := safefile.ReadFile(path, maxRecord)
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

// locationSettings are those that say where a backend keeps state. Credentials
// are not among them, since a root stays the same when they change.
var locationSettings = []string{
	"address", "bucket", "container_name", "hostname", "key", "namespace", "organization", "path", "prefix",
	"schema_name", "secret_suffix", "storage_account_name", "workspace_dir", "workspace_key_prefix",
}

// Key identifies the root, its backend location and its workspace. A lineage
// would not do, since a first apply has none.
func (r *Root) Key() string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q", r.Home, r.Backend, r.Workspace)
	for _, name := range locationSettings {
		if value := r.backend.setting(name); value != "" {
			fmt.Fprintf(h, " %s=%q", name, value)
		}
	}
	if r.Run != nil && r.Run.Option("state") != "" {
		fmt.Fprintf(h, " state=%q", r.StateFile)
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

// BackendAtInit reports whether init, and not the code, says where the state is, so that the
// root may have several. Terragrunt gives each unit the same one every time.
func (r *Root) BackendAtInit() bool {
	if r.Home != r.Dir || r.backend.Type == "" {
		return false
	}
	written, _ := cache.Derive("backends", r.Dir, func() (map[string]string, []string, error) {
		backend, err := eval.ReadBackend(r.Dir, r.IsTofu())
		kept := map[string]string{}
		for _, name := range locationSettings {
			kept[name] = cache.Key(backend.Settings[name]) // an address can hold a password
		}
		return kept, backend.Files, err
	})
	return slices.ContainsFunc(locationSettings, func(name string) bool {
		recorded := r.backend.setting(name)
		return recorded != "" && written[name] != cache.Key(recorded)
	})
}

// stateSecret returns the API path of a kubernetes backend's state, or "".
func (r *Root) stateSecret() string {
	if r.Backend != "kubernetes" {
		return ""
	}
	namespace := cmp.Or(r.backend.setting("namespace"), r.Env.Get("KUBE_NAMESPACE"), "default")
	name := "tfstate-" + r.Workspace + "-" + r.backend.setting("secret_suffix")
	return "/api/v1/namespaces/" + url.PathEscape(namespace) + "/secrets/" + url.PathEscape(name)
}
