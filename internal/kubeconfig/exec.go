package kubeconfig

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kguard/internal/route"
	"kguard/internal/token/issuer"

	"k8s.io/apimachinery/pkg/runtime"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// GuardExtension is the extension in which a user keeps what guarding it changed.
const GuardExtension = "kguard"

// IsGuard reports whether a user runs `kguard token`. Other tools have such a command
// too, so a kguard under another name is known only by the extension that install wrote.
func IsGuard(u *clientcmdapi.AuthInfo) bool {
	if u == nil || u.Exec == nil || len(u.Exec.Args) == 0 || u.Exec.Args[0] != "token" {
		return false
	}
	var written struct{ Guard string }
	if extension, ok := u.Extensions[GuardExtension].(*runtime.Unknown); ok {
		_ = json.Unmarshal(extension.Raw, &written) // a damaged one names no program
	}
	return issuer.IsKguard(u.Exec.Command) || written.Guard != "" && written.Guard == u.Exec.Command
}

// RunsGuard reports whether the user of that name runs kguard.
func (c *Config) RunsGuard(user string) bool { return IsGuard(c.merged.AuthInfos[user]) }

// Unwrapped returns an exec user's own command and arguments, guarded or not.
// Where kguard wraps nothing and signs the token itself, that is the kguard command.
func Unwrapped(u *clientcmdapi.AuthInfo) []string {
	if at := WrappedAt(u.Exec); at > 0 && IsGuard(u) {
		return slices.Clone(u.Exec.Args[at:])
	}
	return append([]string{u.Exec.Command}, u.Exec.Args...)
}

// WrappedAt returns the index of the argument after "--", or 0 if there is none.
func WrappedAt(e *clientcmdapi.ExecConfig) int {
	if at := slices.Index(e.Args, "--") + 1; at < len(e.Args) {
		return at
	}
	return 0
}

// Placeholder names the context, cluster and user that stand in for a pruned current context.
const Placeholder = "kguard-pruned"

// PrunedFlag is followed, in the placeholder's command, by the name of that context.
const PrunedFlag = "--pruned="

func prunedBy(u *clientcmdapi.AuthInfo) string {
	if IsGuard(u) && len(u.Exec.Args) == 2 {
		if name, ok := strings.CutPrefix(u.Exec.Args[1], PrunedFlag); ok {
			return name
		}
	}
	return ""
}

// Bypass says why client-go runs no plugin for this user, or "" if it runs one.
func Bypass(u *clientcmdapi.AuthInfo) string {
	if u == nil {
		return "it has no credentials"
	}
	switch static := StaticCredential(u); {
	case CanHold(u), static != "" && u.Username == "" && HolderOf(u) != "":
		return "it uses " + static + ", so no plugin runs; kguard install --all guards it"
	case static != "" && u.Exec != nil:
		return "it has " + static + ", which clients use in place of its exec command"
	case static != "":
		return "it uses " + static + ", so no plugin runs"
	case u.AuthProvider != nil && u.Exec != nil:
		return "it has both an auth-provider and an exec command, which clients reject"
	case u.AuthProvider != nil:
		return "it uses an auth-provider, so no plugin runs"
	case u.Exec == nil:
		return "it has no credentials"
	case u.Exec.Command == "":
		return "its exec entry has no command"
	}
	switch u.Exec.APIVersion {
	case issuer.V1, issuer.V1beta1:
		return ""
	case "":
		return "its exec entry has no apiVersion"
	default:
		return fmt.Sprintf("its exec entry asks for %q, and clients know only v1 and v1beta1", u.Exec.APIVersion)
	}
}

// StaticCredential names the credential that client-go prefers to any plugin, if a user has one.
func StaticCredential(u *clientcmdapi.AuthInfo) string {
	switch {
	case u.Token != "":
		return "a static token"
	case u.TokenFile != "":
		return "a token file"
	case hasCertificate(u):
		return "a client certificate"
	case u.Username != "":
		return "a user name and password"
	}
	return ""
}

func credentialOf(u *clientcmdapi.AuthInfo) route.Credential {
	switch {
	case u == nil:
	case hasCertificate(u):
		return route.Certificate
	case StaticCredential(u) != "":
		return route.Token
	case IsGuard(u):
		return route.Kguard
	case u.Exec != nil || u.AuthProvider != nil:
		return route.Command
	}
	return route.NoCredential
}

// ExecEnv returns the variables that an exec entry sets.
func ExecEnv(e *clientcmdapi.ExecConfig) []string {
	env := make([]string, len(e.Env))
	for i, v := range e.Env {
		env[i] = v.Name + "=" + v.Value
	}
	return env
}
