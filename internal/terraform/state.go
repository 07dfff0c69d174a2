package terraform

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kguard/internal/cluster"
)

// State is all that kguard keeps of a state: which clusters it holds, and
// references to a few of its Kubernetes objects.
type State struct {
	Lineage string `json:"lineage,omitempty"`
	Serial  uint64 `json:"serial,omitempty"`
	// Managed are the clusters that the root manages, deposed ones included.
	Managed []cluster.Cluster `json:"managed,omitempty"`
	// Read are the clusters of its data sources.
	Read []cluster.Cluster `json:"read,omitempty"`
	// HasObjects is set when it holds any Kubernetes object.
	HasObjects bool `json:"has_objects,omitempty"`
	// Objects are a few of those for each provider configuration.
	Objects []Object `json:"objects,omitempty"`
	// Stamp stands for the local file that it was read from, and for the kguard that read it.
	Stamp string `json:"stamp,omitempty"`
	// Listed are the addresses of its Kubernetes objects, node groups and Fargate
	// profiles, without their own keys. They are for check, and are never recorded.
	Listed []string `json:"-"`
}

// Equal reports whether two states would be recorded alike.
func (s State) Equal(other State) bool {
	a, _ := json.Marshal(s) // nothing in a State fails to encode
	b, _ := json.Marshal(other)
	return bytes.Equal(a, b)
}

// ErrEncrypted is OpenTofu's encrypted state, which only OpenTofu can read.
var ErrEncrypted = errors.New("is encrypted")

// ParseState reads a state as a stream, and holds one instance at a time. Its
// errors follow the state's name in a sentence, and never quote the state.
func ParseState(r io.Reader) (State, error) {
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	p := stateParser{dec: jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	err := p.object(p.topMember)
	if err == nil {
		if _, end := p.dec.ReadToken(); !errors.Is(end, io.EOF) {
			err = errShape
		}
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return State{}, errors.New("is cut short")
	case errors.Is(err, ErrEncrypted):
		return State{}, ErrEncrypted
	case err != nil:
		return State{}, fmt.Errorf("does not parse near byte %d", p.dec.InputOffset())
	case p.version != 3 && p.version != 4:
		return State{}, errors.New("is not a Terraform state of version 3 or 4")
	}
	return p.state, nil
}

var errShape = errors.New("not the shape of a state")

type stateParser struct {
	dec     *jsontext.Decoder
	version int
	state   State
}

// stateResource is a resource as state describes it.
type stateResource struct {
	module, mode, kind, name, provider string
}

// instance is one instance of a resource, with only the attributes that are read.
type instance struct {
	key        jsontext.Value
	attributes attributes
}

func (r stateResource) address(i instance) string {
	address := r.kind + "." + r.name
	if r.mode == "data" {
		address = "data." + address
	}
	if r.module != "" {
		address = r.module + "." + address
	}
	if len(i.key) > 0 {
		address += "[" + string(i.key) + "]"
	}
	return address
}

func (p *stateParser) topMember(name string) error {
	switch name {
	case "version":
		return json.UnmarshalDecode(p.dec, &p.version)
	case "serial":
		return json.UnmarshalDecode(p.dec, &p.state.Serial)
	case "lineage":
		return json.UnmarshalDecode(p.dec, &p.state.Lineage)
	case "encrypted_data":
		return ErrEncrypted
	case "resources":
		return p.array(p.resource)
	case "modules":
		return p.array(p.legacyModule)
	}
	return p.dec.SkipValue()
}

func (p *stateParser) resource() error {
	var r stateResource
	var instances []instance
	exists := false
	err := p.object(func(name string) error {
		switch name {
		case "module":
			return json.UnmarshalDecode(p.dec, &r.module)
		case "mode":
			return json.UnmarshalDecode(p.dec, &r.mode)
		case "type":
			return json.UnmarshalDecode(p.dec, &r.kind)
		case "name":
			return json.UnmarshalDecode(p.dec, &r.name)
		case "provider":
			return json.UnmarshalDecode(p.dec, &r.provider)
		case "instances":
			// The type comes first, unless a tool such as jq has sorted the keys.
			return p.array(func() error {
				if exists = true; r.kind != "" && !p.state.wants(r, len(instances)) {
					return p.dec.SkipValue()
				}
				i, err := p.instance()
				instances = append(instances, i)
				return err
			})
		}
		return p.dec.SkipValue()
	})
	for _, i := range instances {
		p.state.add(r, i)
	}
	if exists {
		p.state.list(r)
	}
	return err
}

func (p *stateParser) instance() (instance, error) {
	i := instance{attributes: attributes{}}
	err := p.object(func(name string) error {
		switch name {
		case "index_key":
			return json.UnmarshalDecode(p.dec, &i.key)
		case "attributes", "attributes_flat":
			return p.flatten(i.attributes, "")
		}
		return p.dec.SkipValue()
	})
	return i, err
}

// legacyModule reads a module of state version 3, from before Terraform 0.12.
func (p *stateParser) legacyModule() error {
	var module struct {
		Path      []string `json:"path"`
		Resources map[string]struct {
			Type     string `json:"type"`
			Provider string `json:"provider"`
			Primary  struct {
				Attributes attributes `json:"attributes"`
			} `json:"primary"`
		} `json:"resources"`
	}
	if err := json.UnmarshalDecode(p.dec, &module); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(module.Resources)) {
		legacy := module.Resources[key]
		r := stateResource{mode: "managed", kind: legacy.Type, provider: legacy.Provider}
		if rest, ok := strings.CutPrefix(key, "data."); ok {
			r.mode, key = "data", rest
		}
		r.name = strings.TrimPrefix(key, r.kind+".")
		if len(module.Path) > 1 {
			r.module = "module." + strings.Join(module.Path[1:], ".module.")
		}
		p.state.add(r, instance{attributes: legacy.Primary.Attributes})
		p.state.list(r)
	}
	return nil
}

// flatten reads the value at path, and keeps those of its leaves that are read.
func (p *stateParser) flatten(into attributes, path string) error {
	if path != "" && !leadsToAttribute(path) {
		return p.dec.SkipValue()
	}
	child := func(name string) error { return p.flatten(into, strings.TrimPrefix(path+"."+name, ".")) }
	switch p.dec.PeekKind() {
	case '{':
		return p.object(child)
	case '[':
		index := -1
		return p.array(func() error {
			index++
			return child(fmt.Sprint(index))
		})
	}
	token, err := p.dec.ReadToken()
	if err == nil && token.Kind() != 'n' {
		into[path] = token.String()
	}
	return err
}

func (p *stateParser) object(member func(name string) error) error {
	return p.sequence('{', '}', func() error {
		name, err := p.dec.ReadToken()
		if err != nil {
			return err
		}
		return member(name.String())
	})
}

func (p *stateParser) array(element func() error) error { return p.sequence('[', ']', element) }

// sequence reads an object or an array, or a null in its place.
func (p *stateParser) sequence(open, end jsontext.Kind, next func() error) error {
	token, err := p.dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != open {
		return errShape
	}
	for p.dec.PeekKind() != end {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = p.dec.ReadToken()
	return err
}
