package kubeconfig

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/store/safefile"
	"kguard/internal/yamledit"
)

// maxFile has room for about 3,000 EKS clusters.
const maxFile = safefile.Size(8 << 20)

// parse is clientcmd.Load within the limit, with errors that name the file and quote no value.
func parse(path string, data []byte) (*clientcmdapi.Config, error) {
	if err := checkSize(path, data); err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(data)
	if err != nil && !utf8.Valid(safefile.Decode(data)) {
		return nil, fmt.Errorf("kubeconfig %s does not parse: it is not saved as UTF-8", path)
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s does not parse: %s", path, cause(err))
	}
	return config, nil
}

// checkSize counts aliases too, since clientcmd copies a value for each.
func checkSize(path string, data []byte) error {
	var err error
	if len(data) > int(maxFile) {
		err = safefile.Past("%s", maxFile)
	} else if bytes.ContainsRune(data, '&') && bytes.ContainsRune(data, '*') {
		_, err = decodeYAML(yamledit.Text(data))
	}
	if safefile.IsPast(err) {
		return fmt.Errorf("kubeconfig %s %w", path, err)
	}
	return nil // what does not parse is for clientcmd to judge
}

// same is the equality of Kubernetes, to which a list that is empty and one that is absent are alike.
// By itself it would compare each byte of a CA by reflection.
func same[T any](a, b T) bool { return conversion.EqualitiesOrDie(bytes.Equal).DeepEqual(a, b) }

// cause picks from clientcmd's error the part that quotes no value. Its
// duplicate-name error, for one, prints entries whole.
func cause(err error) string {
	message := err.Error()
	for _, harmless := range []string{
		`duplicate name "[^"]*"`,
		`line \d+: [a-zA-Z ,:'<>%-]+`,
		`cannot unmarshal [a-z]+ into Go struct field \S+`,
		`illegal base64 data at input byte \d+`,
		`control characters are not allowed|unexpected end of JSON input|unknown anchor`,
	} {
		if found := regexp.MustCompile(harmless).FindString(message); found != "" {
			return strings.Replace(found, "Go struct field ", "", 1)
		}
	}
	if strings.Contains(message, "yaml: ") {
		return "its YAML has a character, a tag or a value that is not valid"
	}
	return "it is not a kubeconfig (apiVersion v1, kind Config)"
}
