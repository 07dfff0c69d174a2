package evidence

import (
	"cmp"
	"os"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// PlaceOf returns what a root's pin is looked up by.
func PlaceOf(root *terraform.Root) config.Place {
	return config.Place{Dir: root.Home, Workspace: root.Workspace, Backend: root.BackendSettings()}
}

func (e *Evidence) findPin() (config.Pin, error) {
	if root, _ := e.Root(); root != nil {
		return config.FindPin(PlaceOf(root))
	}
	dir, err := realPath(".", cmp.Or(e.dir, "."))
	// Terraform's own request is for a state, which may be on another cluster.
	if err != nil || e.caller.ForBackend || e.caller.Run != nil || e.caller.Err != nil || !config.MayBind(dir) {
		return config.Pin{}, nil
	}
	here, err := terraform.OpenRoot(terraform.RunDir(dir), os.Environ())
	if err != nil {
		return config.Pin{}, err
	}
	if pin, err := config.FindPin(PlaceOf(here)); err != nil || pin.BindsAll {
		return pin, err
	}
	return config.Pin{}, nil
}

func (e *Evidence) pinned(pin config.Pin) (clusters []cluster.Cluster) {
	for _, name := range pin.Clusters {
		for _, c := range e.Kubeconfigs.resolve(name) {
			c.Source = verdict.PinnedIn + pin.Where()
			clusters = append(clusters, c)
		}
	}
	return clusters
}
