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
		return notDefined(paths, "context", name)
	}
	if all.merged.CurrentContext == name {
		return nil
	}
	_, err = Edit(firstFile(paths), func(d *Document) error {
		d.setCurrentContext(name)
		return nil
	})
	return err
}

func (d *Document) setCurrentContext(name string) {
	d.config.CurrentContext = name
	d.set(d.root(), "current-context", d.node(name))
}

// firstFile returns the first of paths that exists, else the first. What it says wins in the merged list.
func firstFile(paths []string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return paths[0]
}
