// Package kubeconfig owns how a kubeconfig is loaded and edited. clientcmd defines what
// a file means, and edits are made on its YAML tree so that all else stays.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/store/safefile"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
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

// Config is a list of kubeconfigs, merged as kubectl merges them.
type Config struct {
	merged *clientcmdapi.Config
}

// Load reads and merges paths. The first definition of a name wins, and a file
// that is missing counts as empty. Unlike clientcmd's own loader it migrates
// no files, and its errors hold no entries.
func Load(paths []string) (*Config, error) {
	return load(paths, func(path string) ([]byte, error) { return safefile.ReadAny(path, maxFile, safefile.PipeWait) })
}

func load(paths []string, read func(path string) ([]byte, error)) (*Config, error) {
	var list Files
	for _, path := range paths {
		if err := safefile.Recover(path); err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		data, err := read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		file, err := parse(path, data)
		if err != nil {
			return nil, err
		}
		list = append(list, File{path, file})
	}
	return list.Merge()
}

// Merge merges the files as Load does. It takes over their entries, in which it makes paths absolute.
func (list Files) Merge() (_ *Config, err error) {
	merged := clientcmdapi.NewConfig()
	for _, f := range list {
		if f.Path, err = filepath.Abs(f.Path); err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		addNew(merged.Clusters, f.Config.Clusters, f.resolveCluster)
		addNew(merged.AuthInfos, f.Config.AuthInfos, f.resolveUser)
		addNew(merged.Contexts, f.Config.Contexts, func(*clientcmdapi.Context) {})
		merged.CurrentContext = cmp.Or(merged.CurrentContext, f.Config.CurrentContext)
	}
	return &Config{merged: merged}, nil
}

func addNew[T any](into, from map[string]*T, adopt func(*T)) {
	for name, entry := range from {
		if _, defined := into[name]; !defined {
			adopt(entry)
			into[name] = entry
		}
	}
}
