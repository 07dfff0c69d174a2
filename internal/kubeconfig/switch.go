package kubeconfig

import (
	"os"
)

// Switch makes name the current context, in the file where kubectl would write it, so that it is in force for the merged list.
func Switch(paths []string, name string) error {
	all, err := Load(paths)
	if err != nil {
		return err
	}
	if all.merged.Contexts[name] == nil {
		return notDefined(paths, KindContext, name)
	}
	if all.merged.CurrentContext == name {
		return nil
	}
	_, err = Edit(FirstFile(paths), func(d *Document) error {
		d.SetCurrentContext(name)
		return nil
	})
	return err
}

// SetCurrentContext sets the file's own current context.
func (d *Document) SetCurrentContext(name string) {
	d.Config.CurrentContext = name
	set(d, d.tree.root(), "current-context", name)
}

// FirstFile returns the first of paths that exists, else the first. What it says wins in the merged list.
func FirstFile(paths []string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return paths[0]
}
