package terraform

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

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

func storedRemote(address string, a attributes, wanted []string) route.Remote {
	location := locationOf(func(path []string) (string, bool) { return a[strings.Join(path, ".")], true })
	return route.Remote{Address: address, Location: location, Outputs: wantedOutputs(a, "outputs.", wanted)}
}

func wantedOutputs(a attributes, prefix string, wanted []string) map[string]string {
	outputs := map[string]string{}
	for _, output := range wanted {
		if value := a[prefix+output]; value != "" {
			outputs[output] = withoutPassword(value)
		}
	}
	return outputs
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
	backend, err := r.remoteBackend(resources[i])
	if err != nil {
		return State{}, fmt.Errorf("the config of %s is not an object of settings", remote.Address)
	}
	from := &Root{Wanted: slices.Sorted(maps.Keys(remote.Outputs))}
	from.Backend, from.Workspace, from.backend = backend.Type, cmp.Or(resources[i].Value("workspace").Text(), "default"), backend
	if other, needed := backend.asDefault(from.Workspace); needed {
		from.Workspace, from.backend = "default", other
	}
	from.Env = slices.Concat(r.Env, []string{"TF_DATA_DIR=", "TF_WORKSPACE=" + from.Workspace})
	state, err := inScratch(ctx, timeout, func(ctx context.Context, scratch *scratch) (State, error) {
		pull := func(emptyBlock string) (_ State, err error) {
			if from.Dir, err = scratch.rootOf(from.backend, emptyBlock); err != nil {
				return State{}, err
			}
			return from.pull(ctx, binary, nil)
		}
		state, err := pull("")
		if block := repeatedBlocks[backend.Type]; err != nil && block != "" && backend.Config != nil && backend.Config[block] == nil {
			return pull(block)
		}
		return state, err
	})
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		err = fmt.Errorf("%w; check its config and your credentials for it", err)
	}
	if err != nil {
		return State{}, fmt.Errorf("cannot read %s of %s from its %s backend with %s: %w", remote.Address, r.Home, backend.Type, filepath.Base(binary), err)
	}
	return state, nil
}

// remoteBackend returns the backend of a terraform_remote_state, in a form that holds in any directory.
func (r *Root) remoteBackend(resource *eval.Resource) (backendRecord, error) {
	backend := backendRecord{Type: resource.Value("backend").Text()}
	text, err := ctyjson.SimpleJSONValue{Value: resource.Value("config").Object()}.MarshalJSON()
	if err != nil {
		return backend, err
	}
	if err := json.Unmarshal(text, &backend.Config); err != nil {
		return backend, err
	}
	for name := range backend.Config {
		value := backend.setting(name)
		if value != "" && (strings.HasSuffix(name, "_file") || strings.HasSuffix(name, "_path") || name == "credentials") {
			if _, err := os.Stat(r.path(value)); err == nil {
				backend.set(name, r.path(value))
			}
		}
	}
	return backend, nil
}
