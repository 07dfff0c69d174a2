package kubeconfig

import (
	"cmp"

	"kguard/internal/store/cache"
)

// Fingerprint stands for the name and meaning of an entry that the file defines. Guarding a user does not change it.
func (f File) Fingerprint(kind Kind, name string) string {
	var meaning string
	switch kind {
	case KindContext:
		meaning = cache.Key(f.Config.Contexts[name])
	case KindCluster:
		meaning = cache.Key(f.resolvedCluster(name))
	case KindUser:
		meaning = cache.Key(f.unguardedUser(cmp.Or(f.Holder(name), name)))
	}
	return cache.Key([]string{string(kind), name, meaning})[:16]
}
