package terraform

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/terraform/eval"
)

const remoteState = "terraform_remote_state"

// remoteSettings are the arguments of a terraform_remote_state that say which state it reads.
var remoteSettings = sync.OnceValue(func() (paths [][]string) {
	for _, name := range locationSettings {
		paths = append(paths, []string{"config", name})
	}
	return append(paths, []string{"backend"}, []string{"workspace"}, []string{"config", "workspaces", "name"}, []string{"config", "workspaces", "prefix"})
})

// locationOf stands for those arguments, and is empty if one is not certain.
func locationOf(setting func(path []string) (value string, certain bool)) string {
	h := sha256.New()
	for _, path := range remoteSettings() {
		value, certain := setting(path)
		if !certain {
			return ""
		}
		if path[0] == "workspace" {
			value = cmp.Or(value, "default")
		}
		fmt.Fprintf(h, "%q", value)
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

func declaredRemote(resource *eval.Resource) route.Remote {
	remote := route.Remote{Address: resource.Address, Outputs: map[string]string{}}
	remote.Location = locationOf(func(path []string) (string, bool) {
		v := resource.Value(path...)
		return v.Text(), v.Known || !v.Set
	})
	if resource.Value("backend").Text() == "local" {
		remote.File = localState(resource.Value("config", "path").Text(), resource.Value("config", "workspace_dir").Text(), resource.Value("workspace").Text())
	}
	return remote
}

// storedRemote reads the data source as state has it, where an attribute of any type is wrapped with that type.
func storedRemote(address string, a attributes, wanted []string) route.Remote {
	remote := route.Remote{Address: address, Outputs: map[string]string{}}
	remote.Location = locationOf(func(path []string) (string, bool) {
		return a[storedSetting(path)], true
	})
	for _, output := range wanted {
		if value := a["outputs.value."+output]; value != "" {
			remote.Outputs[output] = withoutPassword(value)
		}
	}
	return remote
}

func storedSetting(path []string) string {
	return strings.Replace(strings.Join(path, "."), "config.", "config.value.", 1)
}

func withoutPassword(value string) string {
	if strings.Contains(value, "://") && strings.Contains(value, "@") {
		return cluster.Cluster{Server: value}.URL().String()
	}
	return value
}

// ReadRemoteFile reads a remote state whose backend is local.
func (r *Root) ReadRemoteFile(ctx context.Context, remote route.Remote) (State, error) {
	return ReadStateFile(ctx, r.path(remote.File), State{Wanted: slices.Sorted(maps.Keys(remote.Outputs))})
}

// PullRemote reads any other, as Pull does the root's own: from a scratch root that has nothing but that backend.
func (r *Root) PullRemote(ctx context.Context, remote route.Remote, binary string, timeout time.Duration) (State, error) {
	config, err := r.Configuration()
	if err != nil {
		return State{}, err
	}
	resources := config.Resources(func(kind string) bool { return kind == remoteState })
	i := slices.IndexFunc(resources, func(resource *eval.Resource) bool { return resource.Address == remote.Address })
	if i < 0 || resources[i].Value("config").Set && !resources[i].Value("config").Known {
		return State{}, nil // only the run knows how to reach it
	}
	dir, err := os.MkdirTemp("", "kguard-remote-")
	if err != nil {
		return State{}, err
	}
	defer os.RemoveAll(dir)
	scratch := &Root{
		Dir: dir, Home: remote.Address, Backend: resources[i].Value("backend").Text(), Workspace: cmp.Or(resources[i].Value("workspace").Text(), "default"),
		Wanted: slices.Sorted(maps.Keys(remote.Outputs)),
	}
	// With the workspace in this variable, init fails where that does not exist, and so creates none.
	scratch.Env = slices.Concat(r.Env, []string{"TF_DATA_DIR=", "TF_WORKSPACE=" + scratch.Workspace})
	code := cty.ObjectVal(map[string]cty.Value{scratch.Backend: resources[i].Value("config").Object()})
	text, err := ctyjson.SimpleJSONValue{Value: code}.MarshalJSON()
	if err != nil {
		return State{}, err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.tf.json"), fmt.Appendf(nil, `{"terraform":{"backend":%s}}`, text), 0o600); err != nil {
		return State{}, err
	}
	return scratch.pullAfter(ctx, binary, timeout, "init")
}
