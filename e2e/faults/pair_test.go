package faults

import (
	"bytes"
	"encoding/base64"
	"slices"
	"sync"
	"testing"

	"kguard/internal/kubeconfig"
)

// keys lists the client keys in the kubeconfigs.
func (h home) keys(t *testing.T) (keys []string) {
	t.Helper()
	for _, user := range h.load(t).AuthInfos {
		if len(user.ClientKeyData) > 0 {
			keys = append(keys, string(user.ClientKeyData))
		}
	}
	return keys
}

// checkKeyIsKept wants the user to have the key, itself or in its holder. If the user is gone, only the trash may have it.
func (h home) checkKeyIsKept(t *testing.T, name, key string) {
	t.Helper()
	users := h.load(t).AuthInfos
	user := users[name]
	if user == nil {
		inTrash := bytes.Contains(h.trash(t), base64.StdEncoding.AppendEncode(nil, []byte(key)))
		if keys := h.keys(t); len(keys) > 0 || !inTrash {
			t.Fatalf("%s is gone, and left the keys %q; its key is in the trash: %t", name, keys, inTrash)
		}
		return
	}
	if holder := kubeconfig.HolderOf(user); holder != "" {
		user = users[holder]
	}
	if user == nil || string(user.ClientKeyData) != key {
		t.Fatalf("%s has lost its key: the users are %v", name, h.names(t))
	}
}

func TestPruneOfAPairUnderFaults(t *testing.T) {
	t.Parallel()
	var recovered sync.Map // by what was left
	for name, f := range map[string]fault{"killed": sigkill, "full disk": fullDisk} {
		t.Run(name, func(t *testing.T) {
			f.atEachStep(t, 1, func(t *testing.T) (home, stepCheck) {
				h := newHome(t, certificateFile)
				h.run(t, installAll...)
				guarded := h.entries(t)
				return h, func(t *testing.T, _ outcome) {
					h.checkKeyIsKept(t, "prod", firstKey)
					if _, done := recovered.LoadOrStore(h.outline(t), true); done {
						return
					}
					h.unlock(t)
					if h.load(t).Contexts["prod"] != nil {
						h.run(t, pruneProd...)
					}
					if keys := h.keys(t); len(keys) > 0 {
						t.Errorf("a whole prune left the keys %q", keys)
					}
					h.run(t, "restore", "prod")
					if !slices.Equal(h.entries(t), guarded) {
						t.Errorf("restore gave back %v", h.names(t))
					}
				}
			}, pruneProd)
		})
	}
}
