package kubeconfig

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/store/safefile"
	"kguard/internal/yamledit"
)

// An EKS cluster takes about 2.5 kB. With this many, a file stays within the
// limits on its tree when its users are guarded.
const (
	maxFile    = safefile.Size(16 << 20)
	maxEntries = 6000
)

func parse(path string, data []byte) (*clientcmdapi.Config, error) {
	tree, err := yamledit.Parse(data, yamledit.Kubectl)
	return decode(path, data, tree, err)
}

// decode gives data to clientcmd, which copies a value for every alias, once its tree has shown what that will cost.
func decode(path string, data []byte, tree *yamledit.File, treeErr error) (*clientcmdapi.Config, error) {
	past, isPast := errors.AsType[safefile.LimitError](treeErr)
	switch {
	case isPast:
		return nil, fmt.Errorf("kubeconfig %s %w", path, past)
	case len(data) > int(maxFile):
		return nil, fmt.Errorf("kubeconfig %s %w", path, safefile.Past("%s", maxFile))
	case treeErr == nil: // what does not parse is for clientcmd to judge
		for _, kind := range []Kind{KindContext, KindCluster, KindUser} {
			most := maxEntries
			if kind == KindUser {
				most *= 2 // each may have a holder
			}
			if list := tree.Lookup(tree.Documents()[0], kind.list()); list != nil && len(list.Content) > most {
				return nil, fmt.Errorf("kubeconfig %s %w", path, safefile.Past("%d "+kind.list(), most))
			}
		}
	}
	config, err := meaningOf(data)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s does not parse: %s", path, cause(err))
	}
	return config, nil
}

// cause picks from clientcmd's error the part that quotes no value. Its
// duplicate-name error, for one, prints entries whole.
func cause(err error) string {
	message := err.Error()
	for _, harmless := range []string{
		`duplicate name "[^"]*"`,
		`line \d+: [a-zA-Z ,:'<>%-]+`,
		`cannot unmarshal [a-z]+ into Go struct field \S+`,
		`illegal base64 data at input byte \d+`,
		`control characters are not allowed|invalid (leading|trailing) UTF-8 octet|unexpected end of JSON input|unknown anchor`,
	} {
		if found := regexp.MustCompile(harmless).FindString(message); found != "" {
			return strings.Replace(found, "Go struct field ", "", 1)
		}
	}
	return "it is not a kubeconfig (apiVersion v1, kind Config)"
}
