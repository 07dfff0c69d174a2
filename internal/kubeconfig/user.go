package kubeconfig

import (
	"encoding/json"
	"slices"

	"kguard/internal/token/issuer"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// The steps here each change one field of an exec user.

func (d *Document) execNode(user string) *yaml.Node {
	return d.tree.Child(d.body(KindUser, user), "exec", yaml.MappingNode)
}

// SetExec has a user with no command run this one, with these variables.
func (d *Document) SetExec(user, command string, args []string, env ...clientcmdapi.ExecEnvVar) {
	const apiVersion = issuer.V1beta1
	d.Config.AuthInfos[user].Exec = &clientcmdapi.ExecConfig{
		APIVersion: apiVersion, Command: command, Args: args, Env: env,
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode, // what clientcmd reads when the key is absent
	}
	exec := d.execNode(user)
	set(d, exec, "apiVersion", apiVersion)
	set(d, exec, "args", args)
	set(d, exec, "command", command)
	if len(env) > 0 {
		set(d, exec, "env", env)
	}
}

// RemoveExec takes a user's command away.
func (d *Document) RemoveExec(user string) {
	d.Config.AuthInfos[user].Exec = nil
	d.tree.Remove(d.body(KindUser, user), "exec")
}

// SetCommand sets the program.
func (d *Document) SetCommand(user, command string) {
	d.Config.AuthInfos[user].Exec.Command = command
	set(d, d.execNode(user), "command", command)
}

// ProvideClusterInfo returns that key's value, or nil if the key is absent.
func (d *Document) ProvideClusterInfo(user string) *bool {
	if d.tree.Lookup(d.execNode(user), "provideClusterInfo") == nil {
		return nil
	}
	return new(d.Config.AuthInfos[user].Exec.ProvideClusterInfo)
}

// SetProvideClusterInfo removes the key if provide is nil.
func (d *Document) SetProvideClusterInfo(user string, provide *bool) {
	d.Config.AuthInfos[user].Exec.ProvideClusterInfo = provide != nil && *provide
	if provide == nil {
		d.tree.Remove(d.execNode(user), "provideClusterInfo")
		return
	}
	set(d, d.execNode(user), "provideClusterInfo", *provide)
}

// ReplaceArgs puts args in place of the arguments from to to-1. The others keep their quoting and comments.
func (d *Document) ReplaceArgs(user string, from, to int, args ...string) {
	e := d.Config.AuthInfos[user].Exec
	if e.Args = slices.Concat(e.Args[:from], args, e.Args[to:]); len(e.Args) == 0 {
		d.tree.Remove(d.execNode(user), "args")
		return
	}
	d.tree.Splice(d.execNode(user), "args", from, to, d.tree.Node(args).Content...)
}

// SetGuardExtension gives a user its GuardExtension, which must read alike as JSON and as YAML.
func SetGuardExtension[T any](d *Document, user string, value T) {
	raw, err := json.Marshal(value)
	d.tree.Fail(err)
	d.Config.AuthInfos[user].Extensions[GuardExtension] = &runtime.Unknown{Raw: raw, ContentType: runtime.ContentTypeJSON}
	set(d, d.tree.Entry(d.body(KindUser, user), "extensions", GuardExtension), "extension", value)
}

// RemoveGuardExtension takes that away again.
func (d *Document) RemoveGuardExtension(user string) {
	extensions := d.Config.AuthInfos[user].Extensions
	if _, ok := extensions[GuardExtension]; !ok {
		return
	}
	if delete(extensions, GuardExtension); len(extensions) == 0 {
		d.tree.Remove(d.body(KindUser, user), "extensions")
		return
	}
	d.tree.RemoveEntry(d.body(KindUser, user), "extensions", GuardExtension)
}
