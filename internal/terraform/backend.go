package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/route"
	"kguard/internal/store/safefile"
)

// maxRecord is for what init records, and for a list of workspaces.
const maxRecord safefile.Size = 16 << 20

// The files of a data directory that say which state is meant.
const (
	recordFile    = "terraform.tfstate"
	workspaceFile = "environment"
)

// backendRecord is what init recorded of the backend. It can hold secrets.
type backendRecord struct {
	Type   string                     `json:"type"`
	Config map[string]json.RawMessage `json:"config"`
	// Hash is Terraform's own, of the backend block.
	Hash json.Number `json:"hash,omitempty"`
}

// setting returns a setting that is text. One in a nested block is named as in "workspaces.name".
func (b backendRecord) setting(name string) string {
	// Absent, null and of another type all count as unset.
	if block, inner, nested := strings.Cut(name, "."); nested {
		var within backendRecord
		_ = json.Unmarshal(b.Config[block], &within.Config)
		return within.setting(inner)
	}
	var value string
	_ = json.Unmarshal(b.Config[name], &value)
	return value
}

// set gives a setting a text.
func (b backendRecord) set(name, value string) {
	b.Config[name], _ = json.Marshal(value) // any text encodes
}

func (r *Root) readBackend() (backendRecord, error) {
	var record struct {
		Backend backendRecord `json:"backend"`
	}
	path := filepath.Join(r.dataDir, recordFile)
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

// BackendRoute returns the settings by which a kubernetes backend finds its cluster. They are those of the provider.
func (r *Root) BackendRoute() route.Settings {
	value := func(texts ...string) route.Value {
		texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
		return route.Value{Set: len(texts) > 0, Texts: texts}
	}
	b := r.backend
	settings := route.Settings{
		Name: route.Backend, Type: "kubernetes", Path: value(b.setting("config_path")), Host: hostOf(value(b.setting("host"))),
		Context: value(b.setting("config_context")), ContextCluster: value(b.setting("config_context_cluster")),
		ContextUser: value(b.setting("config_context_auth_info")), Token: b.setting("token") != "", Certificate: b.setting("client_key") != "",
	}
	var paths []string
	_ = json.Unmarshal(b.Config["config_paths"], &paths) // absent counts as unset
	settings.Paths = value(paths...)
	if r.backendFlag("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG") {
		return route.Settings{Name: route.Backend, Type: "kubernetes", InCluster: value("true")}
	}
	return settings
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

// asDefault returns the backend in whose default workspace a state can be read, if it cannot in its own.
// Consul locks any other workspace to open it, which fails during a run and could make a run fail.
// On gcs, a key in the settings would beat the one that withoutWrites gives.
func (b backendRecord) asDefault(workspace string) (other backendRecord, needed bool) {
	if b.Type == "gcs" && workspace == "default" && b.setting("kms_encryption_key") != "" {
		b.Config = maps.Clone(b.Config)
		b.set("kms_encryption_key", noKMSKey)
		return b, true
	}
	if b.Type != "consul" || workspace == "default" || b.setting("path") == "" {
		return b, false
	}
	b.Config = maps.Clone(b.Config)
	b.set("path", b.setting("path")+"-env:"+workspace)
	return b, true
}

// writeTo records the backend in a data directory, as init does.
func (b backendRecord) writeTo(dataDir string) error {
	record, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dataDir, recordFile), fmt.Appendf(nil, `{"version":3,"backend":%s}`, record), 0o600)
}
