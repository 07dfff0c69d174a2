package kubeconfig

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

// Paths returns the files that kubectl would read: explicit if it is given,
// else those of KUBECONFIG, else ~/.kube/config.
func Paths(explicit string) []string {
	if explicit != "" {
		return []string{explicit}
	}
	if list := os.Getenv("KUBECONFIG"); list != "" {
		return splitList(list)
	}
	home, _ := os.UserHomeDir()
	return []string{filepath.Join(home, ".kube", "config")}
}

// ProviderPaths returns the files that the environment names for Terraform's
// providers, which ignore KUBECONFIG.
func ProviderPaths() []string {
	paths := splitList(cmp.Or(os.Getenv("KUBE_CONFIG_PATH"), os.Getenv("KUBE_CONFIG_PATHS")))
	for i, path := range paths {
		paths[i] = safefile.ExpandHome(path)
	}
	return paths
}

// splitList returns the files of a list in KUBECONFIG's form, each once.
func splitList(list string) []string {
	var paths []string
	for _, path := range filepath.SplitList(list) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// ListsOf returns the files that kubectl and the providers read under another
// process, which has the environment env and works in dir.
func ListsOf(env process.Env, dir string) [][]string {
	lists := [][]string{
		splitList(cmp.Or(env.Get("KUBECONFIG"), "~/.kube/config")),
		splitList(cmp.Or(env.Get("KUBE_CONFIG_PATH"), env.Get("KUBE_CONFIG_PATHS"))),
	}
	for _, paths := range lists {
		for i, path := range paths {
			paths[i] = safefile.ExpandHome(path)
			if !filepath.IsAbs(paths[i]) {
				paths[i] = filepath.Join(dir, path)
			}
		}
	}
	return lists
}
