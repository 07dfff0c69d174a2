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
	return child(d.body(KindUser, user), "exec", yaml.MappingNode)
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
	remove(d.body(KindUser, user), "exec")
}

// SetCommand sets the program.
func (d *Document) SetCommand(user, command string) {
	d.Config.AuthInfos[user].Exec.Command = command
	set(d, d.execNode(user), "command", command)
}

// ProvideClusterInfo returns that key's value, or nil if the key is absent.
func (d *Document) ProvideClusterInfo(user string) *bool {
	if lookup(d.execNode(user), "provideClusterInfo") == nil {
		return nil
	}
	return new(d.Config.AuthInfos[user].Exec.ProvideClusterInfo)
}

// SetProvideClusterInfo removes the key if provide is nil.
func (d *Document) SetProvideClusterInfo(user string, provide *bool) {
	d.Config.AuthInfos[user].Exec.ProvideClusterInfo = provide != nil && *provide
	if provide == nil {
		remove(d.execNode(user), "provideClusterInfo")
		return
	}
	set(d, d.execNode(user), "provideClusterInfo", *provide)
}

// ReplaceArgs puts args in place of the arguments from to to-1. The others keep their quoting and comments.
func (d *Document) ReplaceArgs(user string, from, to int, args ...string) {
	e := d.Config.AuthInfos[user].Exec
	e.Args = slices.Concat(e.Args[:from], args, e.Args[to:])
	if len(e.Args) == 0 {
		remove(d.execNode(user), "args")
		return
	}
	splice(d.execNode(user), "args", from, to, nodeOf(d, args).Content...)
}

// SetGuardExtension gives a user its GuardExtension, which must read alike as JSON and as YAML.
func SetGuardExtension[T any](d *Document, user string, value T) {
	raw, err := json.Marshal(value)
	d.Fail(err)
	d.Config.AuthInfos[user].Extensions[GuardExtension] = &runtime.Unknown{Raw: raw, ContentType: runtime.ContentTypeJSON}
	list := child(d.body(KindUser, user), "extensions", yaml.SequenceNode)
	if !slices.ContainsFunc(list.Content, isGuardExtension) {
		d.appendItem(list, GuardExtension)
	}
	set(d, list.Content[slices.IndexFunc(list.Content, isGuardExtension)], "extension", value)
}

func isGuardExtension(item *yaml.Node) bool {
	return nameOf(item) == GuardExtension
}

// RemoveGuardExtension takes that away again.
func (d *Document) RemoveGuardExtension(user string) {
	extensions := d.Config.AuthInfos[user].Extensions
	if _, ok := extensions[GuardExtension]; !ok {
		return
	}
	delete(extensions, GuardExtension)
	body := d.body(KindUser, user)
	list := child(body, "extensions", yaml.SequenceNode)
	if i := slices.IndexFunc(list.Content, isGuardExtension); i >= 0 {
		splice(body, "extensions", i, i+1)
	}
	if len(list.Content) == 0 {
		remove(body, "extensions")
	}
}
