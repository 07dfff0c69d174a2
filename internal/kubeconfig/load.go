// Package kubeconfig owns every read and every edit of a kubeconfig. clientcmd
// defines what a file means, and edits are made on its YAML tree so that all else stays.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Paths returns the files that kubectl would read: explicit if it is given,
// else those of KUBECONFIG, else ~/.kube/config.
func Paths(explicit string) []string {
	if explicit != "" {
		return []string{explicit}
	}
	if list := os.Getenv(clientcmd.RecommendedConfigPathEnvVar); list != "" {
		return splitList(list)
	}
	home, _ := os.UserHomeDir()
	return []string{filepath.Join(home, clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName)}
}

// ProviderPaths returns the files that the environment names for Terraform's
// providers, which ignore KUBECONFIG.
func ProviderPaths() []string {
	paths := splitList(cmp.Or(os.Getenv("KUBE_CONFIG_PATH"), os.Getenv("KUBE_CONFIG_PATHS")))
	for i, path := range paths {
		paths[i] = ExpandHome(path)
	}
	return paths
}

// ExpandHome resolves a leading ~/, as the providers do.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}

// Includes reports whether path is one of paths, under any name.
func Includes(paths []string, path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(paths, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}

// SameFiles reports whether two lists have the same files in the same order, under any names.
func SameFiles(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return Includes([]string{x}, y) })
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
	merged := clientcmdapi.NewConfig()
	for _, path := range paths {
		data, err := readWithin(path, pipeWait)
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
		addNew(merged.Clusters, file.Clusters, func(c *clientcmdapi.Cluster) { c.LocationOfOrigin = path })
		addNew(merged.AuthInfos, file.AuthInfos, func(u *clientcmdapi.AuthInfo) { u.LocationOfOrigin = path })
		addNew(merged.Contexts, file.Contexts, func(c *clientcmdapi.Context) { c.LocationOfOrigin = path })
		if merged.CurrentContext == "" {
			merged.CurrentContext = file.CurrentContext
		}
	}
	if err := clientcmd.ResolveLocalPaths(merged); err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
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

func parse(path string, data []byte) (*clientcmdapi.Config, error) {
	if err := checkLimits(data); err != nil {
		return nil, fmt.Errorf("kubeconfig %s %w", path, err)
	}
	config, err := clientcmd.Load(data)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s does not parse: %s", path, cause(err))
	}
	return config, nil
}

// cause picks from clientcmd's error the part that quotes no value. Its
// duplicate-name error, for one, prints entries whole.
func cause(err error) string {
	message := err.Error()
	for _, harmless := range []string{
		`duplicate name "[^"]*"`,
		`line \d+: [a-zA-Z ,:'<>%-]+`,
		`cannot unmarshal [a-z]+ into Go struct field \S+`,
		`illegal base64 data at input byte \d+`,
		`control characters are not allowed|invalid (leading|trailing) UTF-8 octet|unexpected end of JSON input|unknown anchor`,
	} {
		if found := regexp.MustCompile(harmless).FindString(message); found != "" {
			return strings.Replace(found, "Go struct field ", "", 1)
		}
	}
	return "it is not a kubeconfig (apiVersion v1, kind Config)"
}
