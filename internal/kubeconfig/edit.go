package kubeconfig

import (
	"fmt"
	"strings"

	"kguard/internal/store/safefile"
)

// Edit applies change to the kubeconfig at path, and writes the file if its meaning changed.
// A missing file is an empty document. change can run more than once, each time on a fresh document.
func Edit(path string, change func(*Document) error) (changed bool, err error) {
	return edit(path, change).Apply()
}

// Preview is Edit with no lock and no write.
func Preview(path string, change func(*Document) error) error { return edit(path, change).Preview() }

// EditDefiner applies change to the file of a list whose definition of an entry is in force.
func EditDefiner(paths []string, kind Kind, name string, change func(*Document) error) (changed bool, err error) {
	list, err := ReadFiles(paths)
	if err != nil {
		return false, err
	}
	i := list.Definer(kind, name)
	if i < 0 {
		return false, notDefined(paths, kind, name)
	}
	return Edit(list[i].Path, func(d *Document) error {
		if !d.Defines(kind, name) { // it was removed meanwhile
			return notDefined([]string{d.Path}, kind, name)
		}
		return change(d)
	})
}

func notDefined(paths []string, kind Kind, name string) error {
	return fmt.Errorf("no %s %q in %s", kind, name, strings.Join(paths, ", "))
}

func edit(path string, change func(*Document) error) safefile.Edit {
	return safefile.Edit{
		Path: path, Most: maxFile,
		Change: func(old []byte) (draft safefile.Draft, err error) {
			d, err := NewDocument(path, old)
			if err != nil {
				return draft, err
			}
			draft.MayBeCut = d.looksCut()
			if err := change(d); err != nil {
				return draft, err
			}
			draft.Data, err = d.Render()
			return draft, err
		},
	}
}

// looksCut reports whether users are missing, which kubectl and the AWS CLI write last.
func (d *Document) looksCut() bool {
	for _, context := range d.loaded.Contexts {
		if context.AuthInfo != "" && d.loaded.AuthInfos[context.AuthInfo] == nil {
			return true
		}
	}
	return lookup(d.tree.root(), "users") == nil
}
