package kubeconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/store/cache"
	"kguard/internal/token/issuer"
)

// worthCaching is the size from which a list takes longer to parse than to look up.
const worthCaching = 32 << 10

// Index is the contexts of a list of kubeconfigs.
type Index struct {
	Current string
	// Contexts are sorted by name.
	Contexts []Context
}

// Context returns the context called name.
func (x *Index) Context(name string) (Context, bool) {
	i, ok := slices.BinarySearchFunc(x.Contexts, name, func(c Context, name string) int { return strings.Compare(c.Name, name) })
	if !ok {
		return Context{}, false
	}
	return x.Contexts[i], true
}

func loadIndex(paths []string) (*Index, error) {
	config, err := Load(paths)
	if err != nil {
		return nil, err
	}
	return config.index(), nil
}

func (c *Config) index() *Index { return &Index{Current: c.CurrentContext(), Contexts: c.Contexts()} }

// CachedIndex is Load for those who need only the contexts, and parses large files only when they change. It may
// leave out what could be secret: a command's arguments and environment, and a proxy's address.
func CachedIndex(paths []string) (*Index, error) {
	var size int64
	files := make([]string, len(paths))
	for i, path := range paths {
		files[i], _ = filepath.Abs(path)
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	if size < worthCaching {
		return loadIndex(paths)
	}
	return cache.Derive("kubeconfigs", files, func() (*Index, []string, error) {
		config, err := Load(paths)
		if err != nil {
			return nil, nil, err
		}
		index, read := config.index(), slices.Clone(files)
		for i := range index.Contexts {
			c := &index.Contexts[i]
			c.Issuer = issuer.Command{Cluster: c.Issuer.Cluster, Region: c.Issuer.Region, Behind: c.Issuer.Behind}
			if c.ProxyURL != "" {
				c.ProxyURL = "withheld"
			}
		}
		for _, entry := range config.merged.Clusters {
			if entry.CertificateAuthority != "" {
				read = append(read, entry.CertificateAuthority)
			}
		}
		return index, read, nil
	})
}
