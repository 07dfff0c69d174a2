package status

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"kguard/config"
	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/shim"
	"kguard/packaging/startup"
)

// Diagnosis is what doctor shows. Its JSON only ever gains fields.
type Diagnosis struct {
	// Covered is set if there is no gap.
	Covered bool  `json:"covered"`
	Gaps    []Gap `json:"gaps"`
	// Notes are worth knowing, and let no wrong run through.
	Notes []Gap `json:"notes"`
}

// Gap is one thing that is amiss. Fix is a command, if one mends it.
type Gap struct {
	Name    string `json:"name"`
	Problem string `json:"problem"`
	Fix     string `json:"fix,omitempty"`
}

func (d *Diagnosis) gap(name, problem string, fix ...string) {
	d.Gaps = append(d.Gaps, Gap{name, problem, escape.Command(fix...)})
}

// Diagnose says whether this machine, and this shell, are covered. settingsErr is why the settings could not be loaded.
func Diagnose(ctx context.Context, ev *evidence.Evidence, settingsErr error) Diagnosis {
	d := Diagnosis{Gaps: []Gap{}, Notes: []Gap{}}
	d.checkShims(ctx)
	d.checkKubeconfigs(ev)
	d.checkSettings(ev, settingsErr)
	if err := ev.Store.Writable(); err != nil {
		d.gap("records", evidence.Unrecorded(err))
	}
	if !daemon(ev.Store).Running {
		d.Notes = append(d.Notes, Gap{"service", "the service is not running, so new kubeconfig entries are not guarded and dead ones stay", "kguard service install"})
	}
	d.Covered = len(d.Gaps) == 0
	return d
}

func (d *Diagnosis) checkShims(ctx context.Context) {
	installed := shim.Installed()
	if len(installed) == 0 {
		d.Notes = append(d.Notes, Gap{Name: "shims", Problem: "neither terraform nor tofu is on PATH"})
	}
	for _, name := range installed {
		if path, _ := exec.LookPath(name); !shim.ComesFirst(name) {
			d.Gaps = append(d.Gaps, Gap{"shims", fmt.Sprintf("this shell starts %s, and not kguard's shim", path), `export PATH="$(kguard shims):$PATH"`})
		}
	}
	if inCI, _ := strconv.ParseBool(os.Getenv("CI")); !inCI { // a job has no other shell
		d.checkStartUp(ctx, installed)
	}
}

func (d *Diagnosis) checkStartUp(ctx context.Context, installed []string) {
	self, _, _ := process.Self() // with none, no hook is current
	hooks, before := startup.Hooks{Shims: string(shim.UsersDir()), Kguard: self}, len(d.Gaps)
	for _, f := range startup.Files() {
		if lacks, err := f.Add(hooks.Line(f), true); lacks || err != nil {
			d.gap("start-up", f.Path+" does not put the shims on PATH", "kguard", "setup")
		}
	}
	if len(d.Gaps) == before && !hooks.AreCurrent() {
		d.gap("start-up", "the shells' hooks are for another kguard", "kguard", "setup")
	}
	if len(d.Gaps) > before {
		return
	}
	for _, name := range installed {
		if found, asked := startup.Resolve(ctx, name); asked && !strings.Contains(found, hooks.Shims) && !strings.Contains(found, "kguard exec") {
			d.gap("start-up", "in a new shell, "+found+"; look for an alias, or for a return above kguard's lines")
		}
	}
}

func (d *Diagnosis) checkKubeconfigs(ev *evidence.Evidence) {
	lists := [][]string{kubeconfig.Paths("")}
	for _, path := range kubeconfig.ProviderPaths() {
		if !slices.Contains(lists[0], path) {
			lists = append(lists, []string{path})
		}
	}
	for i, paths := range lists {
		var flag []string
		if i > 0 {
			flag = []string{"--kubeconfig", paths[0]}
		}
		files, err := kubeconfig.Load(paths)
		if err != nil {
			d.gap("kubeconfig", err.Error())
			continue
		}
		for _, c := range files.Contexts() {
			switch broken, why := files.Broken(c), c.Unguarded(); {
			case c.Pruned != "":
			case broken != "":
				d.gap("kubeconfig", "context "+c.Name+": "+broken+"; look in kguard restore, or remove it and have its tool write it again", append([]string{"kubectl", "config", "delete-context", c.Name}, flag...)...)
			case why == "":
			case files.Guardable(c):
				d.gap("kubeconfig", "context "+c.Name+" is not guarded by this kguard", append([]string{"kguard", "install", "--all"}, flag...)...)
			default:
				d.Notes = append(d.Notes, Gap{Name: "kubeconfig", Problem: "only the shims guard context " + c.Name + ": " + why})
			}
		}
	}
}

func (d *Diagnosis) checkSettings(ev *evidence.Evidence, settingsErr error) {
	switch mode := ev.Settings.Mode; {
	case settingsErr != nil:
		d.gap("settings", settingsErr.Error())
	case mode != config.Enforce && os.Getenv("KGUARD_MODE") != "":
		d.Gaps = append(d.Gaps, Gap{"mode", "KGUARD_MODE is " + string(mode) + ", so nothing is refused", "export KGUARD_MODE=enforce"})
	case mode != config.Enforce:
		d.gap("mode", config.Source("mode")+" is "+string(mode)+", so nothing is refused; take that line out")
	}
	for _, slip := range ev.Misnamed() {
		d.gap("file-name", slip.String(), "mv", "-i", slip.Path, slip.Want)
	}
	if _, err := ev.Team(); err != nil {
		d.gap("pins", err.Error())
	}
	for _, entry := range ev.Idle() {
		if slices.Contains(ev.Settings.Protected, entry.Name) && os.Getenv("KGUARD_PROTECTED") == "" {
			d.gap("protected", idleWarning(entry), "kguard", "protect", "--remove", "--", entry.Name)
		} else {
			d.Notes = append(d.Notes, Gap{Name: "protected", Problem: idleWarning(entry)})
		}
	}
}

func idleWarning(entry config.Protected) string {
	return fmt.Sprintf("%q is protected in %s, but matches no cluster", entry.Name, entry.Where)
}
