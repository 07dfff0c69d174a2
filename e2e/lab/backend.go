package lab

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// WithBackend adds a backend block to the root, and initialises it with these flags.
func (r *Stack) WithBackend(code string, flags ...string) *Stack {
	r.s.t.Helper()
	r.Write("backend.tf", code)
	// A real init, but away from the root's providers, whose hashes it would add to the lock file.
	scratch := &Stack{s: r.s, name: filepath.Join("init", r.name), binary: r.binary}
	scratch.Write("backend.tf", code)
	scratch.Terraform(append([]string{"init"}, flags...)...).Succeeds()
	const record = ".terraform/terraform.tfstate"
	r.s.must(os.Rename(scratch.path(record), r.path(record)))
	return r
}

// OnS3 moves the root's states to the scenario's bucket. The default
// workspace's key is the root's name and .tfstate.
func (r *Stack) OnS3() *Stack {
	r.s.t.Helper()
	r.key = r.name + ".tfstate"
	r.WithBackend(r.s.Bucket().backend(r.key))

	if state, err := os.ReadFile(r.path("terraform.tfstate")); !errors.Is(err, fs.ErrNotExist) {
		r.s.must(err)
		r.s.Bucket().put(r.key, string(state))
	}
	workspaces, err := filepath.Glob(r.path("terraform.tfstate.d/*/terraform.tfstate"))
	r.s.must(err)
	for _, path := range workspaces {
		state, err := os.ReadFile(path)
		r.s.must(err)
		r.s.Bucket().put("env:/"+filepath.Base(filepath.Dir(path))+"/"+r.key, string(state))
	}
	r.s.must(errors.Join(os.RemoveAll(r.path("terraform.tfstate")), os.RemoveAll(r.path("terraform.tfstate.d"))))
	return r
}

// SetState replaces the state in the bucket, as a colleague's run would.
func (r *Stack) SetState(state string) {
	r.s.t.Helper()
	r.s.Bucket().put(r.key, state)
}

// WithS3Key initialises the root with a key in the scenario's bucket that its code does not have.
func (r *Stack) WithS3Key(key string) *Stack {
	r.s.t.Helper()
	r.key = key
	return r.WithBackend(r.s.Bucket().backend("unset"), "-backend-config=key="+key)
}

// HasInState asserts that these are all the managed resources of the selected
// workspace, and that its lock was released.
func (r *Stack) HasInState(addresses ...string) {
	r.s.t.Helper()
	data, locked := r.state()
	if locked {
		r.s.t.Fatalf("the state of %s is still locked", r.name)
	}
	var state struct {
		Resources []struct {
			Mode, Module, Type, Name string
			Instances                []struct{}
		}
	}
	r.s.must(json.Unmarshal(data, &state))
	var got []string
	for _, resource := range state.Resources {
		if resource.Mode == "managed" && len(resource.Instances) > 0 {
			got = append(got, strings.TrimPrefix(resource.Module+"."+resource.Type+"."+resource.Name, "."))
		}
	}
	r.s.same("the state of "+r.name, got, addresses)
}

// KeepsState asserts that what is done leaves the state as it was, byte for byte, and not locked.
func (r *Stack) KeepsState(do func()) {
	r.s.t.Helper()
	before, _ := r.state()
	do()
	if after, locked := r.state(); locked || !bytes.Equal(before, after) {
		r.s.t.Fatalf("the state of %s has changed, or is locked (%t)", r.name, locked)
	}
}

// SelectWorkspace does what terraform workspace select does, whether or not the workspace exists.
func (r *Stack) SelectWorkspace(name string) *Stack {
	r.s.t.Helper()
	r.workspace = name
	r.Write(".terraform/environment", name)
	return r
}

func (r *Stack) state() (data []byte, locked bool) {
	r.s.t.Helper()
	key, dir := r.key, "."
	if r.workspace != "" {
		key, dir = "env:/"+r.workspace+"/"+r.key, "terraform.tfstate.d/"+r.workspace
	}
	if r.key != "" {
		return r.s.Bucket().get(key), slices.Contains(r.s.Bucket().keys(), key+".tflock")
	}
	data, err := os.ReadFile(r.path(dir + "/terraform.tfstate"))
	r.s.must(err)
	_, err = os.Stat(r.path(dir + "/.terraform.tfstate.lock.info"))
	return data, err == nil
}
