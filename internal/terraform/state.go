package terraform

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"kguard/internal/route"
	"kguard/internal/store/safefile"
)

const (
	maxState      safefile.Size = 2 << 30
	maxStateDepth               = 10_000  // which the JSON decoder sets
	maxKept                     = 10_000  // clusters and objects
	maxListed                   = 500_000 // resources, and instances of one
)

// State is all that kguard keeps of a state: which clusters it holds, and
// references to a few of its Kubernetes objects.
type State struct {
	Lineage string `json:"lineage,omitempty"`
	Serial  uint64 `json:"serial,omitempty"`
	route.Stored

	// Wanted are the paths of the outputs that were looked for: in its remote states, and in its own Outputs.
	Wanted  []string          `json:"wanted,omitempty"`
	Outputs map[string]string `json:"outputs,omitempty"`

	// Stamp stands for the local file that it was read from, and for the kguard that read it.
	Stamp string `json:"stamp,omitempty"`
	// PulledAt is when its pull began, if it took one. A process is given the same pull for as long as it lives.
	PulledAt time.Time `json:"-"`
	// Listed are the addresses of its Kubernetes objects, node groups and Fargate
	// profiles, without their own keys. They are for check, and are never recorded.
	Listed []string `json:"-"`

	// fleet is only of use while it is being read.
	fleet fleet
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
func ParseState(r io.Reader, wanted ...string) (State, error) {
	p := stateParser{clipper: newClipper(safefile.Text(safefile.Reader(r, maxState))), state: State{Wanted: wanted}, outputs: outputPaths(wanted)}
	err := p.object(p.topMember)
	if err == nil {
		if _, end := p.dec.ReadToken(); safefile.IsPast(end) {
			err = end
		} else if !errors.Is(end, io.EOF) {
			err = errShape
		}
	}
	passed, isPast := errors.AsType[safefile.LimitError](err)
	switch {
	case isPast:
		return State{}, passed
	case err != nil && p.dec.StackDepth() >= maxStateDepth:
		return State{}, safefile.Past("%d levels of nesting", maxStateDepth)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return State{}, errors.New("is cut short")
	case errors.Is(err, ErrEncrypted):
		return State{}, ErrEncrypted
	case err != nil:
		return State{}, fmt.Errorf("does not parse near byte %d", p.dec.InputOffset()+p.dropped)
	case p.version != 3 && p.version != 4:
		return State{}, errors.New("is not a Terraform state of version 3 or 4")
	}
	p.state.fleet.join(p.state.Managed, p.state.Read)
	p.state.fleet = fleet{}
	return p.state, nil
}

var errShape = errors.New("not the shape of a state")

type stateParser struct {
	*clipper
	version int
	state   State
	// outputs holds the paths that lead to the outputs that are wanted.
	outputs map[string]bool
	// unlisted is set within a resource that may be anything, so that no length of its attributes is an error.
	unlisted bool
}

// whole reads a value that is of no use if it was clipped.
func whole[T string | jsontext.Value](p *stateParser, into *T) error {
	clipped := p.strings
	err := json.UnmarshalDecode(p.dec, into)
	if p.strings != clipped {
		return errLongText
	}
	return err
}

// keep adds a resource to the state.
func (s *State) keep(r stateResource, instances []instance) error {
	for _, i := range instances {
		if s.add(r, i); len(s.Managed)+len(s.Read)+len(s.Objects) > maxKept {
			return safefile.Past("%d cluster endpoints and sampled objects", maxKept)
		}
	}
	if isObject(r) && (r.provider != "" || len(instances) == 0 || instances[0].provider == "") {
		s.hold(r)
	}
	if isListed(r) {
		s.Listed = append(s.Listed, r.address(instance{}))
	}
	if len(s.Listed) > maxListed {
		return safefile.Past("%d Kubernetes resources", maxListed)
	}
	return nil
}

// stateResource is a resource as state describes it.
type stateResource struct {
	module, mode, kind, name, provider string
}

// instance is one instance of a resource, with only the attributes that are read.
type instance struct {
	key        jsontext.Value
	attributes attributes
	// provider is set under OpenTofu's for_each, in place of the resource's.
	provider string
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
		return whole(p, &p.state.Lineage)
	case "outputs":
		return p.ownOutputs()
	case "encrypted_data":
		return ErrEncrypted
	case "resources":
		return p.array(p.resource)
	case "modules":
		return p.array(p.legacyModule)
	}
	return p.dec.SkipValue()
}

func (p *stateParser) ownOutputs() error {
	own := attributes{}
	err := p.flatten(own, "own")
	for _, output := range p.state.Wanted {
		if value := own[ownOutput(output)]; value != "" {
			if p.state.Outputs == nil {
				p.state.Outputs = map[string]string{}
			}
			p.state.Outputs[output] = withoutPassword(value)
		}
	}
	return err
}

func (p *stateParser) resource() error {
	var r stateResource
	var instances []instance
	exists := false
	err := p.object(func(name string) error {
		switch name {
		case "module":
			return whole(p, &r.module)
		case "mode":
			return whole(p, &r.mode)
		case "type":
			return whole(p, &r.kind)
		case "name":
			return whole(p, &r.name)
		case "provider":
			return whole(p, &r.provider)
		case "instances":
			// The type comes first, unless a tool such as jq has sorted the keys.
			p.unlisted = isUnlisted(r.kind)
			defer func() { p.unlisted = false }()
			return p.array(func() error {
				if exists = true; r.kind != "" && !p.unlisted && !p.state.wants(r, len(instances)) {
					return p.dec.SkipValue()
				}
				i, err := p.instance()
				if p.unlisted {
					if _, ok := readUnlisted(i.attributes, ""); !ok {
						return err
					}
				}
				if instances = append(instances, i); len(instances) > maxListed {
					return safefile.Past("%d instances of a resource", maxListed)
				}
				return err
			})
		}
		return p.dec.SkipValue()
	})
	if err != nil || !exists {
		return err
	}
	return p.state.keep(r, instances)
}

func (p *stateParser) instance() (instance, error) {
	i := instance{attributes: attributes{}}
	err := p.object(func(name string) error {
		switch name {
		case "provider":
			return whole(p, &i.provider)
		case "index_key":
			return whole(p, &i.key)
		case "attributes", "attributes_flat":
			return p.flatten(i.attributes, "")
		}
		return p.dec.SkipValue()
	})
	return i, err
}

// legacyModule reads a module of state version 3, from before Terraform 0.12.
func (p *stateParser) legacyModule() error {
	var path string
	return p.object(func(name string) error {
		switch name {
		case "path":
			return p.array(func() error {
				var step string
				err := whole(p, &step)
				path += ".module." + step
				return err
			})
		case "resources":
			_, module, _ := strings.Cut(strings.TrimPrefix(path, ".module."), ".") // the first step is the root
			return p.object(func(key string) error { return p.legacyResource(module, key) })
		}
		return p.dec.SkipValue()
	})
}

func (p *stateParser) legacyResource(module, key string) error {
	r := stateResource{module: module, mode: "managed"}
	var primary instance
	err := p.object(func(name string) (err error) {
		switch name {
		case "type":
			return whole(p, &r.kind)
		case "provider":
			return whole(p, &r.provider)
		case "primary":
			primary, err = p.instance()
			return err
		}
		return p.dec.SkipValue()
	})
	if err != nil {
		return err
	}
	if rest, ok := strings.CutPrefix(key, "data."); ok {
		r.mode, key = "data", rest
	}
	r.name = strings.TrimPrefix(key, r.kind+".")
	return p.state.keep(r, []instance{primary})
}

// flatten reads the value at path, and keeps those of its leaves that are read.
func (p *stateParser) flatten(into attributes, path string) error {
	if path != "" && !leadsToAttribute(path) && !p.outputs[path] {
		return p.dec.SkipValue()
	}
	clipped := p.strings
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
	if p.strings != clipped {
		if p.unlisted || slices.Contains(kubeconfigAttributes(), path) {
			return err // it is no cluster's
		}
		return errLongText
	}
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
