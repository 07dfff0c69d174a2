package remedy

import (
	"cmp"
	"slices"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Pinned is a root's pins after a change.
type Pinned struct {
	Root *terraform.Root
	// File is empty if there is none and none was needed.
	File string
	Pins []string
}

// Pin sets the clusters of the root and workspace. add keeps those that are pinned or remembered.
func Pin(ev *evidence.Evidence, names []string, add bool) (Pinned, error) {
	root, err := ev.Root()
	if root == nil {
		return Pinned{}, cmp.Or(err, errNoRoot)
	}
	var pins []string
	if add {
		if pins, _, err = config.Pins(root.Home, root.Workspace); err != nil {
			return Pinned{}, err
		}
		// Pins refuse what they lack, so the first ones take over what has passed without them.
		if c, err := ev.Case(); err == nil && len(pins) == 0 && c.Root != nil && len(c.Root.Managed) > 0 {
			// Alone, the added pin would be exact, and move the stack.
			for _, own := range c.Root.Managed {
				pins = with(pins, own)
			}
		} else if err == nil && len(pins) == 0 && c.Root != nil {
			for _, m := range c.Root.Remembered {
				pins = with(pins, m.Cluster)
			}
			if intent := c.Intent(); !intent.Pending && intent.Line != verdict.Hint {
				for _, meant := range intent.Clusters {
					if known, err := ev.Kubeconfigs.Lookup(cmp.Or(meant.ARN, meant.Server, meant.Label())); err == nil {
						pins = with(pins, known)
					}
				}
			}
		}
	}
	for _, name := range names {
		c, err := ev.Kubeconfigs.Lookup(name)
		if err != nil {
			return Pinned{}, err
		}
		pins = with(pins, c)
	}
	file, err := config.SetPins(root.Home, root.Workspace, pins)
	return Pinned{Root: root, File: file, Pins: pins}, err
}

// with adds a cluster by its ARN, which survives re-creation, or else by its URL.
// A tunnel's own address would mean nothing on a colleague's machine.
func with(pins []string, c cluster.Cluster) []string {
	pin := c.Server
	if host := c.EKSHost(); host != "" && host != c.Host() {
		pin = "https://" + host
	}
	if pin = cmp.Or(c.ARN, pin); pin == "" || slices.Contains(pins, pin) {
		return pins
	}
	return append(pins, pin)
}

// Clear drops the pins and the memory of the root and workspace.
func Clear(ev *evidence.Evidence) (Pinned, error) {
	pinned, err := Pin(ev, nil, false)
	if err != nil {
		return pinned, err
	}
	if record, _ := ev.Store.Root(pinned.Root.Key()); len(record.Remembered) > 0 {
		err = ev.Store.UpdateRoot(pinned.Root, func(r *store.RootRecord) { r.Remembered = nil })
	}
	return pinned, err
}
