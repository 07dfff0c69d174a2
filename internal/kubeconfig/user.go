package kubeconfig

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// The steps here each change one field of a user, in the model and in the tree.

func (d *Document) userNode(user string) *yaml.Node {
	return d.child(d.entry(d.root(), "users", user), "user", yaml.MappingNode)
}

func (d *Document) execNode(user string) *yaml.Node {
	return d.child(d.userNode(user), "exec", yaml.MappingNode)
}

func (d *Document) setCommand(user, command string) {
	d.config.AuthInfos[user].Exec.Command = command
	d.set(d.execNode(user), "command", d.node(command))
}

// setProvideClusterInfo removes the key if provide is nil.
func (d *Document) setProvideClusterInfo(user string, provide *bool) {
	d.config.AuthInfos[user].Exec.ProvideClusterInfo = provide != nil && *provide
	if provide == nil {
		d.remove(d.execNode(user), "provideClusterInfo")
		return
	}
	d.set(d.execNode(user), "provideClusterInfo", d.node(*provide))
}

// replaceFirstArgs puts args in place of the first n arguments. The others keep their quoting and comments.
func (d *Document) replaceFirstArgs(user string, n int, args ...string) {
	e := d.config.AuthInfos[user].Exec
	e.Args = slices.Concat(args, e.Args[n:])
	if len(e.Args) == 0 {
		d.remove(d.execNode(user), "args")
		return
	}
	d.splice(d.execNode(user), "args", 0, n, d.node(args).Content...)
}

// replaceLastArgs puts args, of which there is at least one, in place of all but the first n arguments.
func (d *Document) replaceLastArgs(user string, n int, args ...string) {
	e := d.config.AuthInfos[user].Exec
	d.splice(d.execNode(user), "args", n, len(e.Args), d.node(args).Content...)
	e.Args = slices.Concat(e.Args[:n], args)
}
