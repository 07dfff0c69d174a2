package gate

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/remedy"
	"kguard/internal/route"
	"kguard/internal/store/safefile"
)

// steerDir sets the context of --cluster, or else that of the working directory's cluster.
// Where there is no one such cluster, a command keeps the context that it would have had.
func (g *Gate) steerDir(ctx context.Context, owner process.Process, by steerer) error {
	restore := saveVariables()
	outer, steered := currentSteering()
	bound := steered && outer.Cluster != "" && outer.Cluster == os.Getenv(clusterVariable)
	if by == byEnv || g.Cluster != "" || bound {
		g.takeBackAll()
	} else if steered && outer.By == byExec {
		g.takeBack(outer) // what env has set is the context that Terraform must get
	}
	if g.Cluster != "" {
		g.Settings.Clusters = nil // the flag beats the variable
		return g.steerNamed(ctx, evidence.InDir(ctx, g.Setup, ".", evidence.AtRest), owner, steering{By: by}, by == byExec || bound)
	}
	ev, to, why := g.ownContext(ctx)
	if why != nil {
		g.Note("not steered: %s", why)
	}
	if why != nil || to.Name == "" {
		restore()
		if by == byEnv && steered && outer.By == byEnv {
			g.takeBack(outer) // it was for another directory
		}
		return nil
	}
	lists, _ := ev.Kubeconfigs.Lists() // ownContext has reported its error
	s, was := steering{By: by}, lists.Main.Current
	if err := g.steerTools(&s, to, owner); err != nil {
		return err
	}
	if to.Name != was {
		g.Note("using context %s, which is this root's", to.Name)
	}
	if by == byEnv {
		return g.steerProviders(&s, ev, to)
	}
	if to.Name != was {
		s.set(caller.SwitchedFrom, was)
	}
	return nil
}

// ownContext returns the context of the working directory's cluster, or none outside a root. A shell may come
// here often, so state is pulled and clusters are asked only if nothing recorded says which that is.
func (g *Gate) ownContext(ctx context.Context) (ev *evidence.Evidence, to kubeconfig.Context, why error) {
	ev = evidence.InDir(ctx, g.Setup, ".", evidence.AtRest)
	root, _ := ev.Root()
	if pin, err := ev.Pin(); root == nil && !pin.BindsAll {
		return ev, to, err
	}
	if _, err := ev.Kubeconfigs.Lists(); err != nil {
		return ev, to, err
	}
	c, err := remedy.Pick(ev, "")
	if err != nil {
		ev = evidence.InDir(ctx, g.Setup, ".", evidence.Investigating)
		if c, err = remedy.Pick(ev, ""); err != nil {
			return ev, to, err
		}
	}
	to, err = g.contextFor(ctx, ev, c)
	return ev, to, err
}

// steerNamed sets the context of --cluster, for tools and for the providers of ev's root.
// With bind, all that the command starts is held to that cluster.
func (g *Gate) steerNamed(ctx context.Context, ev *evidence.Evidence, owner process.Process, s steering, bind bool) error {
	to, err := g.namedContext(ctx, ev)
	if err != nil {
		return err
	}
	if err := g.steerTools(&s, to, owner); err != nil {
		return err
	}
	if bind {
		s.Cluster = g.Cluster
		s.set(clusterVariable, g.Cluster)
	}
	return g.steerProviders(&s, ev, to)
}

func (g *Gate) namedContext(ctx context.Context, ev *evidence.Evidence) (kubeconfig.Context, error) {
	lists, err := ev.Kubeconfigs.Lists()
	if err != nil {
		return kubeconfig.Context{}, err
	}
	// Several contexts may lead to one cluster, as different users.
	if named, ok := lists.Main.Context(g.Cluster); ok && named.Pruned == "" {
		return named, nil
	}
	c, err := ev.Kubeconfigs.Lookup(g.Cluster)
	if err != nil {
		own, pickErr := remedy.Pick(ev, g.Cluster)
		if pickErr != nil {
			return kubeconfig.Context{}, err
		}
		c = own
	}
	return g.contextFor(ctx, ev, c)
}

func (g *Gate) contextFor(ctx context.Context, ev *evidence.Evidence, c cluster.Cluster) (kubeconfig.Context, error) {
	entry, err := remedy.Entry(ctx, ev, c, g.Self)
	if entry.Added {
		g.Note("added context %s", entry.Context.Name)
	}
	return entry.Context, err
}

// steerTools makes a context the current one for kubectl, helm and scripts.
func (g *Gate) steerTools(s *steering, to kubeconfig.Context, owner process.Process) (err error) {
	home := g.overlays().Own(kubeconfig.Paths(""))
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
	s.Overlay, s.Context = g.overlay.Kubeconfig(), to.Name
	s.Changes, s.Outer = map[string]change{}, os.Getenv(steeredVariable)
	s.set("KUBE_CONFIG", safefile.ExpandHome(route.SinglePath(os.Getenv)))
	s.set(kubeconfigVariable, strings.Join(append([]string{s.Overlay}, home...), string(os.PathListSeparator)))
	s.set("HELM_KUBECONTEXT", "") // it beats the current context
	return nil
}

// steerProviders sets the variables by which the providers of ev's root take a context for the current one.
func (g *Gate) steerProviders(s *steering, ev *evidence.Evidence, to kubeconfig.Context) error {
	ev.Reread()
	defer ev.Reread()
	// KUBE_CTX would take that backend along, to a cluster that lacks the state.
	if root, _ := ev.Root(); root == nil || root.Backend == "kubernetes" {
		return nil
	}
	way := ev.Survey().Steer(to.Cluster, to.Name)
	for name, context := range way.Contexts {
		s.set(name, context)
	}
	if way.Blank == "" {
		return nil
	}
	path, err := g.overlay.Blank(way.Contexts["KUBE_CTX"])
	s.set(way.Blank, path)
	return err
}
