package kubeconfig

import (
	"fmt"
	"path/filepath"
	"slices"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// file is what one kubeconfig means by itself.
type file struct {
	path   string
	config *clientcmdapi.Config
}

// files is a list of kubeconfigs before it is merged, so that it still has the definitions that earlier files shadow.
type files []file

// readFile waits for a writer to finish, and takes a file that is missing for an empty one.
func readFile(path string) (file, error) {
	s, err := readSnapshot(path, lockWait)
	if err != nil {
		return file{}, fmt.Errorf("kubeconfig: %w", err)
	}
	defer s.close()
	config, err := parse(path, s.data)
	return file{path, config}, err
}

// readFiles reads each file once, by an absolute path, however many names paths has for it.
func readFiles(paths []string) (files, error) {
	var list files
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		if list.index(path) >= 0 {
			continue
		}
		f, err := readFile(path)
		if err != nil {
			return nil, err
		}
		list = append(list, f)
	}
	return list, nil
}

// index finds a file under any name. It goes by symlinks, because an edit changes the inode.
func (list files) index(path string) int {
	target, err := followLinks(path)
	return slices.IndexFunc(list, func(f file) bool {
		other, _ := followLinks(f.path)
		return f.path == path || err == nil && other == target
	})
}

// definer returns the index of the file whose definition of name is in force, or -1.
func (list files) definer(kind Kind, name string) int {
	return slices.IndexFunc(list, func(f file) bool { return defines(f.config, kind, name) })
}

// resolve makes the paths in one of the file's entries absolute, as clients do.
func (f file) resolve(refs []*string) {
	for _, ref := range refs {
		if *ref != "" && !filepath.IsAbs(*ref) {
			*ref = filepath.Join(filepath.Dir(f.path), *ref)
		}
	}
}
