package guard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"kguard/internal/kubeconfig"

	"k8s.io/apimachinery/pkg/runtime"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const undoVersion = 1

// undo is what Install changed in a user, kept in that user's extensions. A wrapped command's arguments stay
// in the entry, where people go on editing them. The fields are in the order in which clientcmd sorts them.
type undo struct {
	// Args are the AWS CLI's arguments, where kguard's own flags took their place.
	Args []string `json:"args,omitempty" yaml:"args,omitempty"`
	// Command is the user's program as it was written.
	Command string `json:"command,omitempty" yaml:"command,omitempty"`
	// Guard is the kguard that was written, by which a renamed binary is known.
	Guard string `json:"guard" yaml:"guard"`
	// Holder is the user that has this one's token or certificate.
	Holder string `json:"holder,omitempty" yaml:"holder,omitempty"`
	// ProvideClusterInfo is the earlier value, or nil if the key was absent.
	ProvideClusterInfo *bool `json:"provideClusterInfo,omitempty" yaml:"provideClusterInfo,omitempty"`
	// Resolved is what a relative Command became.
	Resolved string `json:"resolved,omitempty" yaml:"resolved,omitempty"`
	Version  int    `json:"version" yaml:"version"`
}

// readUndo returns the zero undo for a user that has none.
func readUndo(u *clientcmdapi.AuthInfo) (undo, error) {
	extension, ok := u.Extensions[kubeconfig.GuardExtension].(*runtime.Unknown)
	if !ok {
		return undo{}, nil
	}
	var kept undo
	err := json.Unmarshal(extension.Raw, &kept)
	if kept.Version > undoVersion {
		return undo{}, fmt.Errorf("its kguard extension has format %d, which needs a newer kguard", kept.Version)
	}
	if err != nil || kept.Version != undoVersion {
		return undo{}, errors.New("its kguard extension is damaged; delete that extension and try again")
	}
	return kept, nil
}

// describes reports whether k was kept for the program that e wraps, or signs in place of, now.
func (k undo) describes(e *clientcmdapi.ExecConfig) bool {
	if len(k.Args) > 0 && signsNatively(e) {
		return true
	}
	return k.Version != 0 && cmp.Or(k.Resolved, k.Command) == wrappedProgram(e)
}

func newUndo(d *kubeconfig.Document, user, command string) undo {
	return undo{Version: undoVersion, Command: command, ProvideClusterInfo: d.ProvideClusterInfo(user)}
}
