package kubeconfig

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Kind is one of the three sorts of entry in a kubeconfig.
type Kind string

// The kinds, spelled as the key under which an entry has its body.
const (
	KindContext Kind = "context"
	KindCluster Kind = "cluster"
	KindUser    Kind = "user"
)

func (k Kind) list() string { return string(k) + "s" }

// Entry is a context, cluster or user outside its file. It can hold credentials.
type Entry struct {
	// File is an absolute path.
	File string `json:"file"`
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// YAML is the whole list item, as a mapping with its comments and with no aliases or merge keys.
	YAML string `json:"yaml"`
}

func defines(config *clientcmdapi.Config, kind Kind, name string) bool {
	switch kind {
	case KindContext:
		return config.Contexts[name] != nil
	case KindCluster:
		return config.Clusters[name] != nil
	default:
		return config.AuthInfos[name] != nil
	}
}

// take removes an entry that the document defines, and returns it. Its comments go with it,
// but for those below its last line, which are as likely to be about what follows.
func (d *Document) take(kind Kind, name string) Entry {
	list := d.child(d.root(), kind.list(), yaml.SequenceNode)
	i := d.indexOfName(list, name)
	if i < 0 {
		d.fail(fmt.Errorf("cannot find %s %q as it is written; put its name in quotes", kind, name))
		return Entry{}
	}
	item := list.Content[i]
	below := cutFootComments(item)
	d.discard(item)
	list.Content = slices.Delete(list.Content, i, i+1)
	if i < len(list.Content) {
		next := list.Content[i]
		below, next.HeadComment = append(below, next.HeadComment), ""
		keepAbove(next, below...)
	} else {
		keepAbove(d.root().Content[d.slot(d.root(), kind.list())], below...)
	}

	switch kind {
	case KindContext:
		delete(d.config.Contexts, name)
	case KindCluster:
		delete(d.config.Clusters, name)
	case KindUser:
		delete(d.config.AuthInfos, name)
	}

	d.detach(item)
	text, err := layout{indent: 2}.encodeYAML([]*yaml.Node{item})
	d.fail(err)
	return Entry{File: d.path, Kind: kind, Name: name, YAML: string(text)}
}

// cutFootComments takes from n the comments below its last line.
func cutFootComments(n *yaml.Node) (comments []string) {
	if last := len(n.Content) - 1; last >= 0 {
		comments = cutFootComments(n.Content[last])
		if n.Kind == yaml.MappingNode {
			comments = append(comments, cutFootComments(n.Content[last-1])...)
		}
	}
	comments, n.FootComment = append(comments, n.FootComment), ""
	return comments
}

// detach writes out every alias and merge key under n.
func (d *Document) detach(n *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		expand(n)
	}
	if n.Kind == yaml.MappingNode && slices.ContainsFunc(n.Content, isMerge) {
		d.flatten(n)
	}
	for _, c := range n.Content {
		d.detach(c)
	}
}

// parsedEntry is an Entry with its meaning, as a kubeconfig that holds nothing else.
type parsedEntry struct {
	Entry
	alone file
}

func (e Entry) item() (*yaml.Node, bool) {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(e.YAML), &doc) != nil || len(doc.Content) == 0 {
		return nil, false
	}
	item := doc.Content[0]
	keepAbove(item, doc.HeadComment, doc.FootComment)
	if len(item.Content) > 0 && item.Style&yaml.FlowStyle == 0 {
		// A comment on the first key would be written after the item's dash.
		keepAbove(item, item.Content[0].HeadComment)
		item.Content[0].HeadComment = ""
	}
	walk(item, func(n *yaml.Node) { n.Line = 0 }) // these are not lines of the file that it goes into
	return item, true
}

func (e Entry) parse() (parsedEntry, error) {
	// The parsers' messages can quote the entry.
	damaged := fmt.Errorf("the saved %s %q of %s is damaged", e.Kind, e.Name, e.File)
	item, ok := e.item()
	if !ok || e.File == "" {
		return parsedEntry{}, damaged
	}
	steady(item, false)
	data, err := yaml.Marshal(map[string][]*yaml.Node{e.Kind.list(): {item}})
	if err != nil {
		return parsedEntry{}, damaged
	}
	config, err := parse(e.File, data)
	if err != nil || !defines(config, e.Kind, e.Name) {
		return parsedEntry{}, damaged
	}
	return parsedEntry{e, file{e.File, config}}, nil
}

// put appends an entry that the document does not define.
func (d *Document) put(e parsedEntry) {
	switch from := e.alone.config; e.Kind {
	case KindContext:
		d.config.Contexts[e.Name] = from.Contexts[e.Name]
	case KindCluster:
		d.config.Clusters[e.Name] = from.Clusters[e.Name]
	case KindUser:
		d.config.AuthInfos[e.Name] = from.AuthInfos[e.Name]
	}
	item, _ := e.item()
	list := d.child(d.root(), e.Kind.list(), yaml.SequenceNode)
	list.Content = append(list.Content, item)
}
