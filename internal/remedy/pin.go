package remedy

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/store"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Pinned is a pin after a change.
type Pinned struct {
	config.PinChange
	// Root is nil in a directory that is none.
	Root *terraform.Root
}

// LacksRoots reports whether the pin is idle among the roots that there are now.
func (p Pinned) LacksRoots() bool {
	var roots []string
	for _, found := range terraform.Find(filepath.Dir(p.File)) {
		if !found.Shared {
			roots = append(roots, found.Dir)
		}
	}
	return p.Idle(roots)
}

// Pin sets the clusters of the root and workspace, or of what is wider. add keeps those that are pinned or remembered.
func Pin(ev *evidence.Evidence, names []string, add bool, wider config.Wider) (Pinned, error) {
	root, err := ev.Root()
	if err != nil {
		return Pinned{}, err
	}
	at, err := place(root, &wider)
	if err != nil {
		return Pinned{}, err
	}
	var pins []string
	wider.Add = add && wider.IsWide()
	if add && !wider.Add {
		if pins, err = standing(ev, at); err != nil {
			return Pinned{}, err
		}
	}
	for _, name := range names {
		c, err := ev.Kubeconfigs.Lookup(name)
		if err != nil {
			return Pinned{}, err
		}
		pins = with(pins, c)
	}
	change, err := config.SetPin(at, wider, pins)
	return Pinned{change, root}, err
}

// standing returns the pins that an added one joins. Pins refuse what they lack, so the first ones take over what has passed without them.
func standing(ev *evidence.Evidence, at config.Place) (pins []string, err error) {
	if pin, err := config.FindPin(at); err != nil || len(pin.Clusters) > 0 {
		return pin.Clusters, err
	}
	c, err := ev.Facts()
	if err != nil || c.Root == nil {
		return nil, nil // nothing has passed in a root that cannot be judged
	}
	// Alone, the added pin would be exact.
	if len(c.Root.Managed) > 0 {
		for _, own := range c.Root.Managed {
			pins = with(pins, own)
		}
		return pins, nil
	}
	for _, m := range c.Root.Remembered {
		pins = with(pins, m.Cluster)
	}
	if intent := verdict.IntentOf(c); !intent.Pending && len(c.Limit) == 0 {
		for _, meant := range intent.Clusters {
			if known, err := ev.Kubeconfigs.Lookup(cmp.Or(meant.ARN, meant.Locator(), meant.Label())); err == nil {
				pins = with(pins, known)
			}
		}
	}
	return pins, nil
}

// place returns what a pin is set for. A Terragrunt stack stands for all of its units.
func place(root *terraform.Root, wider *config.Wider) (at config.Place, err error) {
	if root != nil {
		at = evidence.PlaceOf(root)
		at.AtInit = root.ChosenAtInit()
		return at, nil
	}
	if _, err := os.Stat(terraform.StackFile); err == nil || wider.Bind != "" {
		wider.Path = cmp.Or(wider.Path, "**")
	}
	if wider.Path == "" {
		return at, fmt.Errorf("%w; give --path to pin the roots below it", terraform.ErrNoRoot)
	}
	at.Dir, err = safefile.RealDir(".")
	at.Workspace = "default"
	return at, err
}

// with adds a cluster by its ARN, which survives re-creation, or else by its URL.
// A tunnel's own address would mean nothing on a colleague's machine.
func with(pins []string, c cluster.Cluster) []string {
	pin := c.Locator()
	if host := c.EKSHost(); host != "" && host != c.Host() {
		pin = "https://" + host
	}
	pin = cmp.Or(c.ARN, pin)
	if pin == "" || slices.Contains(pins, pin) {
		return pins
	}
	return append(pins, pin)
}

// Clear drops the pin and the memory of the root and workspace, or else a wider pin.
func Clear(ev *evidence.Evidence, wider config.Wider) (Pinned, error) {
	pinned, err := Pin(ev, nil, false, wider)
	if err != nil || pinned.Root == nil || wider.IsWide() {
		return pinned, err
	}
	if record, _ := ev.Store.Root(pinned.Root.ID); len(record.Remembered) > 0 {
		err = ev.Store.UpdateRoot(pinned.Root, func(r *store.RootRecord) { r.Remembered = nil })
	}
	return pinned, err
}
