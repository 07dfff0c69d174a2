package terraform

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/internal/store/cache"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform/eval"
)

// Selection says which of a root's states is meant. It holds no secret.
type Selection struct {
	Workspace string `json:"workspace"`
	// Backend is the backend's type, such as "local" or "s3".
	Backend string `json:"backend"`
	// StateFile is set for the local backend.
	StateFile string `json:"state_file,omitempty"`
	// Location has a digest of each setting or variable that says where the backend keeps state.
	Location map[string]string `json:"location,omitempty"`
	// ID names the state's record, by the root, its backend location and its workspace. A lineage would
	// not do, since a first apply has none. FormerID is its name by locationSettings alone, as older records have it.
	ID       string `json:"id"`
	FormerID string `json:"former_id"`
}

// Respelled returns the selection that the root would have if its Home and StateFile were spelled so.
// ok is false unless home is its own Home in another case.
func (r *Root) Respelled(home, stateFile string) (s Selection, ok bool) {
	if home == r.Home || !safefile.SamePath(home, r.Home) {
		return Selection{}, false
	}
	other := *r
	other.Home = home
	if safefile.SamePath(stateFile, r.StateFile) {
		other.StateFile = stateFile
	}
	other.identify()
	return other.Selection, true
}

// identify completes the selection from the workspace and the backend.
func (r *Root) identify() {
	var former []locator
	for _, name := range locationSettings {
		if value := r.backend.setting(name); value != "" {
			former = append(former, locator{name, value})
		}
	}
	locators := r.backend.location(r.Env)
	r.ID, r.FormerID, r.Location = r.keyOf(locators), r.keyOf(former), map[string]string{}
	for _, p := range locators {
		r.Location[p.name] = cache.Key(p.value)
	}
	r.found = r.Selection
}

func (r *Root) keyOf(locators []locator) string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q", r.Home, r.Backend, r.Workspace)
	for _, p := range locators {
		fmt.Fprintf(h, " %s=%q", p.name, p.value)
	}
	if r.Run != nil && r.Run.Option("state") != "" {
		fmt.Fprintf(h, " state=%q", r.StateFile)
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

// startSlack is more than the error in a process's start time.
const startSlack = 2 * time.Second

// RunSelection returns the selection with which the root's run began, though
// another shell may have selected another workspace since.
func (r *Root) RunSelection() (Selection, error) {
	info, err := os.Stat(filepath.Join(r.dataDir, workspaceFile))
	if err != nil || r.Saved != nil || r.Env.Get("TF_WORKSPACE") != "" || r.Run.Option("state") != "" {
		return r.Selection, nil
	}
	for workspace, file := range r.LocalWorkspaces() {
		if pid, locked := lockHolder(file); locked && pid == r.Run.PID {
			held := *r
			held.Workspace, held.StateFile = workspace, file
			held.identify()
			return held.Selection, nil
		}
	}
	// A time in the future is another machine's clock.
	if began, at := r.Run.Started(), info.ModTime(); !began.IsZero() && at.After(began.Add(startSlack)) && at.Before(time.Now()) {
		return Selection{}, fmt.Errorf("the workspace %s was selected in %s after this run began, so the run's own is not known; run it again, with TF_WORKSPACE if shells share the directory", r.Workspace, r.Home)
	}
	return r.Selection, nil
}

// BackendSettings returns the settings that say where the backend keeps state, as init or the environment left them. None is a secret.
func (r *Root) BackendSettings() map[string]string {
	settings := map[string]string{}
	for _, p := range r.backend.location(r.Env) {
		name := settingOf(p.name)
		settings[name] = strings.TrimSpace(settings[name] + " " + p.value)
	}
	return settings
}

// ChosenAtInit returns those that init or the environment, and not the code, has given,
// so that the root may have several states. Terragrunt gives each unit the same one every time.
func (r *Root) ChosenAtInit() (names []string) {
	if r.Home != r.Dir || len(r.Location) == 0 {
		return nil
	}
	written, _ := cache.Derive("backends", r.Dir, func() (map[string]string, []string, error) {
		backend, err := eval.ReadBackend(r.Dir, r.IsTofu())
		kept := map[string]string{}
		for _, name := range BackendSettings() {
			kept[name] = cache.Key(withoutCredentials(name, backend.Settings[name]))
		}
		return kept, backend.Files, err
	})
	for _, name := range slices.Sorted(maps.Keys(r.Location)) {
		// The code's nested settings are not read, so there is nothing to set them against.
		if !strings.Contains(name, ".") && written[name] != r.Location[name] && !slices.Contains(names, settingOf(name)) {
			names = append(names, settingOf(name))
		}
	}
	return names
}
