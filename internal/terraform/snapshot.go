package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kguard/internal/store/safefile"
)

const maxState safefile.Size = 256 << 20

// ErrEncrypted is OpenTofu's encrypted state or plan, which only OpenTofu can read.
var ErrEncrypted = errors.New("is encrypted")

// lenient reads what Terraform's own decoder does.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// A snapshot is a whole state. It holds secrets, so it is never recorded.
type snapshot struct {
	lineage   string
	serial    uint64
	instances []instance
}

// An instance is one instance of a resource or data source.
type instance struct {
	// resource is its address without its own key, which is JSON.
	resource, key string
	kind          string
	data          bool
	// provider is the address of its provider's configuration.
	provider string
	// values is decoded only for the few instances that matter.
	values jsontext.Value
}

func (i instance) address() string {
	if i.key == "" {
		return i.resource
	}
	return i.resource + "[" + i.key + "]"
}

// is spares most instances the making of their address.
func (i instance) is(address string) bool {
	return strings.HasPrefix(address, i.resource) && i.address() == address
}

// stateJSON is a state of version 4, or of version 3 from before Terraform 0.12.
type stateJSON struct {
	Version   int     `json:"version"`
	Serial    uint64  `json:"serial"`
	Lineage   string  `json:"lineage"`
	Encrypted *string `json:"encrypted_data"`
	Resources []struct {
		Module    string         `json:"module"`
		Mode      string         `json:"mode"`
		Type      string         `json:"type"`
		Name      string         `json:"name"`
		Provider  string         `json:"provider"`
		Instances []instanceJSON `json:"instances"`
	} `json:"resources"`
	Modules []struct {
		Path      []string `json:"path"`
		Resources map[string]struct {
			Type     string       `json:"type"`
			Provider string       `json:"provider"`
			Primary  instanceJSON `json:"primary"`
		} `json:"resources"`
	} `json:"modules"`
}

type instanceJSON struct {
	Key jsontext.Value `json:"index_key"`
	// Provider is set under OpenTofu's for_each, in place of the resource's.
	Provider   string         `json:"provider"`
	Attributes jsontext.Value `json:"attributes"`
	Flat       jsontext.Value `json:"attributes_flat"`
}

// parseSnapshot reads a state. Its errors follow the state's name in a sentence, and never quote the state.
func parseSnapshot(r io.Reader) (snapshot, error) {
	var state stateJSON
	err := json.UnmarshalRead(safefile.Text(safefile.Reader(r, maxState)), &state, lenient)
	if limit, ok := errors.AsType[safefile.LimitError](err); ok {
		return snapshot{}, limit
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return snapshot{}, errors.New("is cut short")
	case isSyntax:
		return snapshot{}, fmt.Errorf("does not parse near byte %d", syntax.ByteOffset)
	case state.Encrypted != nil:
		return snapshot{}, ErrEncrypted
	case err != nil, state.Version != 3 && state.Version != 4:
		return snapshot{}, errors.New("is not a Terraform state of version 3 or 4")
	}
	return snapshot{
		lineage: state.Lineage, serial: state.Serial,
		instances: append(state.instances(), state.legacyInstances()...),
	}, nil
}

func (s stateJSON) instances() (all []instance) {
	for _, r := range s.Resources {
		address := r.Type + "." + r.Name
		if r.Mode == "data" {
			address = "data." + address
		}
		if r.Module != "" {
			address = r.Module + "." + address
		}
		for _, i := range r.Instances {
			values := i.Attributes
			if len(i.Flat) > 0 {
				values = i.Flat
			}
			all = append(all, instance{
				resource: address, key: string(i.Key), kind: r.Type, data: r.Mode == "data",
				provider: cmp.Or(i.Provider, r.Provider), values: values,
			})
		}
	}
	return all
}

func (s stateJSON) legacyInstances() (all []instance) {
	for _, module := range s.Modules {
		var prefix string
		for _, name := range module.Path[min(1, len(module.Path)):] { // the first is the root
			prefix += "module." + name + "."
		}
		for _, name := range slices.Sorted(maps.Keys(module.Resources)) {
			r := module.Resources[name]
			all = append(all, instance{
				resource: prefix + name, kind: r.Type, data: strings.HasPrefix(name, "data."),
				provider: r.Provider, values: r.Primary.Attributes,
			})
		}
	}
	return all
}
