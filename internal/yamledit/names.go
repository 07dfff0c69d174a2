package yamledit

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// names has the items of a list by name, since to search the list for each user would take minutes in a large file.
type names struct {
	items map[string][]*yaml.Node
	count int
}

func (n *names) add(name string, item *yaml.Node) {
	n.items[name] = append(n.items[name], item)
	n.count++
}

// namesOf counts the items too, because a caller that has the list can add to it.
func (f *File) namesOf(list *yaml.Node) *names {
	if n := f.names[list]; n != nil && n.count == len(list.Content) {
		return n
	}
	n := &names{items: make(map[string][]*yaml.Node, len(list.Content))}
	for _, item := range list.Content {
		n.add(f.nameOf(item), item)
	}
	f.names[list] = n
	return n
}

// named returns the first item with this name, or nil.
func (f *File) named(list *yaml.Node, name string) *yaml.Node {
	if items := f.namesOf(list).items[name]; len(items) > 0 {
		return items[0]
	}
	return nil
}

func (f *File) appendItem(list, item *yaml.Node) {
	f.namesOf(list).add(f.nameOf(item), item)
	list.Content = append(list.Content, item)
}

// deleteNamed deletes the first item with this name, which there must be, and returns the index that it had.
func (f *File) deleteNamed(list *yaml.Node, name string) int {
	n := f.namesOf(list)
	i := slices.Index(list.Content, n.items[name][0])
	n.items[name], n.count = n.items[name][1:], n.count-1
	list.Content = slices.Delete(list.Content, i, i+1)
	return i
}

func (f *File) nameOf(item *yaml.Node) string {
	if n := f.Lookup(item, "name"); n != nil && n.ShortTag() != "!!null" {
		return n.Value
	}
	return ""
}
