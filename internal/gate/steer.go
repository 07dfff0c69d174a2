package gate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/remedy"
	"kguard/internal/route"
	"kguard/internal/safefile"
)

const (
	kubeconfigVariable = "KUBECONFIG"
	clusterVariable    = "KGUARD_CLUSTER"
	// steeredVariable lists the variables that steering has set, for an exec further down to take back.
	steeredVariable = "KGUARD_STEERED"
)

// steeringVariables are all that steering may change.
var steeringVariables = []string{
	kubeconfigVariable, "KUBE_CONFIG", "KUBE_CTX", "KUBECONFIG_CONTEXT", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", steeredVariable,
}

func steeredNames() []string { return strings.Fields(os.Getenv(steeredVariable)) }

// set gives a variable a value that is only right for this root.
func (*Gate) set(name, value string) error {
	if names := steeredNames(); !slices.Contains(names, name) {
		if err := os.Setenv(steeredVariable, strings.Join(append(names, name), " ")); err != nil {
			return err
		}
	}
	return os.Setenv(name, value)
}

// unsteer takes back what an outer exec or env has set for another root's providers.
// The cluster that it has bound its command to counts as this one's --cluster.
func (g *Gate) unsteer() (err error) {
	names := steeredNames()
	err = os.Unsetenv(steeredVariable)
	for _, name := range names {
		if name == clusterVariable {
			g.Cluster, g.Settings.Clusters = cmp.Or(g.Cluster, os.Getenv(name)), nil
			err = errors.Join(err, g.set(name, os.Getenv(name)))
		} else if slices.Contains(steeringVariables, name) {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return err
}

// steerDir steers to the cluster of the working directory. A shell may come here
// often, so state is pulled and clusters are asked only if nothing recorded says which that is.
func (g *Gate) steerDir(ctx context.Context, owner process.Process) (steered bool, err error) {
	ev := evidence.InDir(ctx, g.Setup, ".")
	root, _ := ev.Root()
	if pin, err := ev.Pin(); root == nil && !pin.BindsAll && g.Cluster == "" {
		if err != nil {
			g.Note("not steered: %s", err)
		}
		return false, nil
	}
	if err := g.unsteer(); err != nil {
		return false, err
	}
	ev = evidence.InDir(ctx, g.Setup, ".")
	if _, err := remedy.Pick(ev, ""); err != nil && g.Cluster == "" {
		ev = evidence.InDir(ctx, g.Setup, ".")
		ev.Investigate()
	}
	why, err := g.steer(ctx, ev, owner)
	if why != nil {
		g.Note("not steered: %s", why)
	}
	return g.overlay != "", err
}

// steer makes the one cluster that is meant the current context. If there is none, it says why. With --cluster that is an error.
func (g *Gate) steer(ctx context.Context, ev *evidence.Evidence, owner process.Process) (why, err error) {
	lists, why := ev.Kubeconfigs.Lists()
	var to kubeconfig.Context
	if why == nil {
		to, why = g.destination(ctx, ev)
	}
	paths := kubeconfig.Paths("")
	home := g.overlays().Own(paths)
	switch {
	case why == nil:
	case g.Cluster != "":
		return nil, why
	case lists.Main == nil || len(home) == len(paths):
		return why, nil
	default:
		// An outer exec or env has chosen, and this root's providers should follow kubectl.
		var ok bool
		if to, ok = lists.Main.Context(lists.Main.Current); !ok {
			return why, nil
		}
	}
	if to.Name != lists.Main.Current && g.Cluster == "" {
		g.Note("using context %s, which is this root's", to.Name)
	}
	return nil, g.follow(ev, to, owner, home)
}

func (g *Gate) destination(ctx context.Context, ev *evidence.Evidence) (kubeconfig.Context, error) {
	var c cluster.Cluster
	var err error
	if g.Cluster == "" {
		c, err = remedy.Pick(ev, "")
	} else if c, err = ev.Kubeconfigs.Lookup(g.Cluster); err != nil {
		if own, pickErr := remedy.Pick(ev, g.Cluster); pickErr == nil {
			c, err = own, nil
		}
	}
	if err != nil {
		return kubeconfig.Context{}, err
	}
	// Several contexts may lead to one cluster, as different users.
	if lists, _ := ev.Kubeconfigs.Lists(); g.Cluster != "" {
		if named, ok := lists.Main.Context(g.Cluster); ok {
			return named, nil
		}
	}
	entry, err := remedy.Entry(ctx, ev, c, g.Self)
	if entry.Added {
		g.Note("added context %s", entry.Context.Name)
	}
	return entry.Context, err
}

// follow sets the variables by which tools and providers take a context for the current one.
func (g *Gate) follow(ev *evidence.Evidence, to kubeconfig.Context, owner process.Process, home []string) (err error) {
	for i := range home {
		if home[i], err = filepath.Abs(home[i]); err != nil {
			return err
		}
	}
	if len(home) == 0 {
		home = []string{safefile.ExpandHome("~/.kube/config")}
	}
	if g.overlay, err = g.overlays().New(owner, to.Name, home); err != nil {
		return err
	}
	err = errors.Join(
		os.Setenv("KUBE_CONFIG", safefile.ExpandHome(route.SinglePath(os.Getenv))),
		os.Setenv(kubeconfigVariable, strings.Join(append([]string{g.overlay.Kubeconfig()}, home...), string(os.PathListSeparator))),
	)
	root, _ := ev.Root()
	// KUBE_CTX would take that backend along, to a cluster that lacks the state.
	if root == nil || root.Backend == "kubernetes" {
		return err
	}
	ev.Reread()
	way := ev.Survey().Steer(to.Cluster, to.Name)
	for name, context := range way.Contexts {
		err = errors.Join(err, g.set(name, context))
	}
	if way.Blank != "" {
		path, blankErr := g.overlay.Blank(way.Contexts["KUBE_CTX"])
		err = errors.Join(err, blankErr, g.set(way.Blank, path))
	}
	ev.Reread()
	return err
}
