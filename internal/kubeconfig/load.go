// Package kubeconfig owns how a kubeconfig is loaded and edited. clientcmd defines what
// a file means, and edits are made on its YAML tree so that all else stays.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/store/safefile"
)

// Config is a list of kubeconfigs, merged as kubectl merges them.
type Config struct {
	merged *clientcmdapi.Config
}

// A source is the contents of a kubeconfig.
type source struct {
	path string
	data []byte
}

// Load reads and merges paths by clientcmd's loading rules. The first definition of a name wins,
// and a file that is missing counts as empty.
func Load(paths []string) (*Config, error) {
	// The rules read with no limit and no deadline, so each file is tried first.
	sources, err := readWithinLimits(paths)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(paths, isPipe) {
		return mergeSources(sources...) // a pipe cannot be read again
	}
	// Unlike the default rules, these migrate no file.
	rules := clientcmd.ClientConfigLoadingRules{Precedence: paths}
	merged, err := rules.Load()
	if err != nil {
		// That error can quote entries whole. Parsing each file finds the one at fault.
		_, fault := mergeSources(sources...)
		return nil, cmp.Or(fault, fmt.Errorf("kubeconfig %s does not parse: %s", strings.Join(paths, " or "), cause(err)))
	}
	return &Config{merged: merged}, nil
}

func readWithinLimits(paths []string) (sources []source, err error) {
	for _, path := range paths {
		if err := safefile.Recover(path); err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		data, err := safefile.ReadAny(path, maxFile, safefile.PipeWait)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		if err := checkSize(path, data); err != nil {
			return nil, err
		}
		sources = append(sources, source{path, data})
	}
	return sources, nil
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

func mergeSources(sources ...source) (*Config, error) {
	var list Files
	for _, s := range sources {
		config, err := parse(s.path, s.data)
		if err != nil {
			return nil, err
		}
		list = append(list, File{s.path, config})
	}
	return list.Merge()
}

// Merge is Load for what is in memory, such as the outcome of a dry run, since the loading rules take only paths.
// It takes over the entries, in which it makes paths absolute.
func (list Files) Merge() (*Config, error) {
	merged := clientcmdapi.NewConfig()
	for _, f := range slices.Backward(list) {
		dir, err := filepath.Abs(filepath.Dir(f.Path))
		if err == nil {
			err = clientcmd.ResolveConfigPaths(f.Config, dir)
		}
		if err != nil {
			return nil, fmt.Errorf("kubeconfig %s: %w", f.Path, err)
		}
		maps.Copy(merged.Clusters, f.Config.Clusters)
		maps.Copy(merged.AuthInfos, f.Config.AuthInfos)
		maps.Copy(merged.Contexts, f.Config.Contexts)
		merged.CurrentContext = cmp.Or(f.Config.CurrentContext, merged.CurrentContext)
	}
	return &Config{merged: merged}, nil
}
