package gate

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/caller"
	"kguard/internal/kubeconfig"
)

const (
	kubeconfigVariable = "KUBECONFIG"
	clusterVariable    = "KGUARD_CLUSTER"
	// steeredVariable holds a steering, for an exec or env further down to take back.
	steeredVariable = "KGUARD_STEERED"
)

// steeringVariables are all that steering may change.
var steeringVariables = []string{
	kubeconfigVariable, "KUBE_CONFIG", "HELM_KUBECONTEXT", "KUBE_CTX", "KUBECONFIG_CONTEXT", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS",
	clusterVariable, caller.SwitchedFrom, steeredVariable,
}

// steerer is the command that has set a context.
type steerer string

const (
	byExec steerer = "exec"
	byEnv  steerer = "env"
)

// A steering is what one exec or env has done to the environment.
type steering struct {
	By steerer `json:"by"`
	// Overlay is the file that makes Context the current one.
	Overlay string `json:"overlay"`
	Context string `json:"context"`
	// Cluster is what --cluster has bound the command to.
	Cluster string            `json:"cluster,omitempty"`
	Changes map[string]change `json:"changes"`
	// Outer is the steering that was in force before, as its variable had it.
	Outer string `json:"outer,omitempty"`
}

// A change is a variable's value before and after. An empty one stands for none.
type change struct {
	Was string `json:"was,omitempty"`
	Is  string `json:"is,omitempty"`
}

func setenv(name, value string) {
	// Only a NUL makes these fail, and no value that came from a path or the environment has one.
	if value == "" {
		_ = os.Unsetenv(name)
	} else {
		_ = os.Setenv(name, value)
	}
}

// set changes a variable, and notes that in the environment too.
func (s *steering) set(name, value string) {
	if was := os.Getenv(name); was != value {
		s.Changes[name] = change{Was: was, Is: value}
		setenv(name, value)
	}
	text, _ := json.Marshal(s) // plain data always can be
	setenv(steeredVariable, string(text))
}

func currentSteering() (s steering, ok bool) {
	return s, json.Unmarshal([]byte(os.Getenv(steeredVariable)), &s) == nil
}

// takeBack undoes a steering. A variable that someone has changed since is theirs, and stays.
// The cluster that it has bound its command to counts as this one's --cluster.
func (g *Gate) takeBack(s steering) {
	if s.Cluster == os.Getenv(clusterVariable) {
		g.Cluster = cmp.Or(g.Cluster, s.Cluster)
	}
	for name, c := range s.Changes {
		if slices.Contains(steeringVariables, name) && os.Getenv(name) == c.Is {
			setenv(name, c.Was)
		}
	}
	files := slices.DeleteFunc(filepath.SplitList(os.Getenv(kubeconfigVariable)), func(path string) bool { return path == s.Overlay })
	setenv(kubeconfigVariable, strings.Join(files, string(os.PathListSeparator)))
	setenv(steeredVariable, s.Outer)
}

func (g *Gate) takeBackAll() {
	for s, ok := currentSteering(); ok; s, ok = currentSteering() {
		g.takeBack(s)
	}
}

// takeBackForRun gives Terraform the context that an outer exec was started with. That exec went by the
// directory, whose workspace or backend may be the mistake. What a script has chosen since then stands.
func (g *Gate) takeBackForRun() {
	s, steered := currentSteering()
	if g.Cluster == "" && steered && (s.By == byExec || s.Cluster != "") {
		limit := os.Getenv(clusterVariable)
		switch current, leads := s.currentContext(); {
		case !leads:
			g.takeBack(s)
			g.Cluster = ""
			setenv(clusterVariable, limit)
		case current == s.Context:
			g.takeBack(s)
		case limit == "":
			// Providers do not read the overlay, so they must not go where the script has switched away from.
			setenv(clusterVariable, current)
			g.Settings.Clusters, g.Settings.ClustersFrom = []string{current}, "the script's own switch"
		}
		setenv(caller.SwitchedFrom, "")
	}
	if g.Cluster != "" {
		g.takeBackAll()
	}
}

// currentContext returns the current context, if its overlay still chooses that.
func (s steering) currentContext() (name string, leads bool) {
	paths := kubeconfig.Paths("")
	files, err := kubeconfig.CachedIndex(paths)
	if err != nil || slices.Index(paths, s.Overlay) != 0 {
		return "", false
	}
	return files.Current, true
}

// saveVariables returns a function that gives the steering variables their present values again.
func saveVariables() (restore func()) {
	saved := map[string]string{}
	for _, name := range steeringVariables {
		saved[name] = os.Getenv(name)
	}
	return func() {
		for name, value := range saved {
			setenv(name, value)
		}
	}
}
