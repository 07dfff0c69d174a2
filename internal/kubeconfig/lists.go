package kubeconfig

import (
	"cmp"
	"path/filepath"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

// ListsOf returns the files that kubectl and the providers read under another
// process, which has the environment env and works in dir.
func ListsOf(env process.Env, dir string) [][]string {
	lists := [][]string{
		splitList(cmp.Or(env.Get("KUBECONFIG"), "~/.kube/config")),
		splitList(cmp.Or(env.Get("KUBE_CONFIG_PATH"), env.Get("KUBE_CONFIG_PATHS"))),
	}
	for _, paths := range lists {
		for i, path := range paths {
			if paths[i] = safefile.ExpandHome(path); !filepath.IsAbs(paths[i]) {
				paths[i] = filepath.Join(dir, path)
			}
		}
	}
	return lists
}
