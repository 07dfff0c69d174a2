package evidence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/kubeconfig"
	"kguard/internal/verdict"
)

// kubeconfigs is every kubeconfig that the user is known to have.
type kubeconfigs struct {
	// main is what kubectl reads. It is nil if that does not parse.
	main     *kubeconfig.Config
	contexts []verdict.Context
}

// loadKubeconfigs reads the files that the environment names and those that
// install covered. With an error it still returns what could be read.
func (e *Evidence) loadKubeconfigs() (kubeconfigs, error) {
	var all kubeconfigs
	var seen []string
	load := func(paths []string, shownAs string) (*kubeconfig.Config, error) {
		fresh := false
		for _, path := range paths {
			abs, _ := filepath.Abs(path)
			fresh = fresh || !slices.Contains(seen, abs)
			seen = append(seen, abs)
		}
		if !fresh {
			return nil, nil
		}
		config, err := kubeconfig.Load(paths)
		if err != nil {
			return nil, err
		}
		for _, c := range config.Contexts() {
			all.contexts = append(all.contexts, verdict.Context{Name: c.Name, Cluster: c.Cluster, Current: c.Current, Kubeconfig: shownAs})
		}
		return config, nil
	}

	var firstErr error
	all.main, firstErr = load(kubeconfig.Paths(e.Kubeconfig), e.Kubeconfig)
	// Terraform's providers read these and ignore KUBECONFIG.
	for _, variable := range []string{"KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"} {
		if paths := kubeconfig.SplitList(os.Getenv(variable)); len(paths) > 0 {
			_, err := load(paths, paths[0])
			firstErr = cmp.Or(firstErr, err)
		}
	}
	// A file that this client may not even use is no reason to deny it a token.
	covered, _ := e.Store.Covered()
	for _, path := range covered {
		_, _ = load([]string{path}, path)
	}
	return all, firstErr
}

// MainKubeconfig returns what kubectl reads.
func (e *Evidence) MainKubeconfig() (*kubeconfig.Config, error) {
	all, err := e.kubeconfigs()
	if all.main != nil {
		return all.main, nil
	}
	if err != nil {
		return nil, err
	}
	return kubeconfig.Load(nil)
}

// Contexts implements verdict.Evidence.
func (e *Evidence) Contexts() []verdict.Context {
	all, _ := e.kubeconfigs()
	return all.contexts
}
