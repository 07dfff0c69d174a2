package kubeconfig

import (
	"bytes"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"
)

// The package clientcmd brings a whole API client, whose initialisers would be a quarter of each call.
// So its types, defaults and conversions are used without it, and FuzzEditor holds the result to clientcmd.Load.

var scheme = sync.OnceValues(func() (*runtime.Scheme, error) {
	s := runtime.NewScheme()
	return s, errors.Join(clientcmdapi.AddToScheme(s), clientcmdv1.AddToScheme(s))
})

// meaningOf is clientcmd.Load.
func meaningOf(data []byte) (*clientcmdapi.Config, error) {
	config := clientcmdapi.NewConfig()
	text, err := yaml.YAMLToJSON(data)
	if err != nil || len(data) == 0 {
		return config, err
	}
	var written clientcmdv1.Config
	if err := json.Unmarshal(text, &written); err != nil {
		return nil, err
	}
	if written.Kind != "" && written.Kind != "Config" || written.APIVersion != "" && written.APIVersion != "v1" {
		return nil, errors.New("another kind or version")
	}
	s, err := scheme()
	if err != nil {
		return nil, err
	}
	s.Default(&written)
	return config, s.Convert(&written, config, nil)
}

// same is the equality of Kubernetes, to which a list that is empty and one that is absent are alike.
// By itself it would compare each byte of a CA by reflection.
func same[T any](a, b T) bool { return conversion.EqualitiesOrDie(bytes.Equal).DeepEqual(a, b) }
