package eval

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
)

// Source is a resource or data source whose attribute a value is made from.
type Source struct {
	Address     string // of the instance, with [*] for a key that is unknown or splatted
	Block, Type string
	Data        bool
	Attribute   string // the first name after the address, or "" for the whole object
}

// Origin is a source, with how the value comes from it.
type Origin struct {
	Source
	Below   string // the names below the attribute, with dots between them
	Altered bool   // the value is not simply that
	standIn bool   // the source's module is no instance of its call
}

var instanceKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|[^\]"]*)\]`) })

// BlockOf returns an address without its keys.
func BlockOf(address string) string { return instanceKey().ReplaceAllString(address, "") }

// Targetable returns an address as -target takes it. Without its keys it takes in every instance.
func Targetable(address string) string {
	if strings.Contains(address, AnyKey) {
		return BlockOf(address)
	}
	return address
}

// Matches reports whether the source may be that instance. [*] matches any key.
func (s Source) Matches(instanceAddress string) bool {
	if s.Address == instanceAddress {
		return true
	}
	// The last name rules most addresses out cheaply.
	if !strings.Contains(instanceAddress, s.Block[strings.LastIndex(s.Block, ".")+1:]) ||
		!strings.Contains(s.Address, AnyKey) && !strings.Contains(instanceAddress, AnyKey) {
		return false
	}
	return instanceKey().ReplaceAllString(s.Address, "[]") == instanceKey().ReplaceAllString(instanceAddress, "[]") &&
		slices.EqualFunc(instanceKey().FindAllString(s.Address, -1), instanceKey().FindAllString(instanceAddress, -1), sameKey)
}

func sameKey(a, b string) bool { return a == b || a == AnyKey || b == AnyKey }

// Sources follows the argument or nested block at a path to the first resources
// that can feed it, also those that a count switches off. They come by address.
func (a Arguments) Sources(path ...string) []Source {
	var all []Source
	for _, o := range a.Origins(path...) {
		all = append(all, o.Source)
	}
	slices.SortFunc(all, func(a, b Source) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Attribute, b.Attribute))
	})
	return slices.Compact(all)
}

// Origins is Sources with how the value comes from each.
func (a Arguments) Origins(path ...string) []Origin {
	return a.scope.enter(a.block).block(a.block, path)
}

// Given returns the sources of all that the root passes to the module in which the resource is, at any depth.
func (r *Resource) Given() (given []Source) {
	in := r.scope.in
	if in.call == nil {
		return nil
	}
	for in.caller.in.call != nil {
		in = in.caller.in
	}
	for _, name := range slices.Sorted(maps.Keys(in.call.attrs)) {
		if name != "providers" && !slices.Contains(metaArguments, name) {
			given = append(given, in.callArguments().Sources(name)...)
		}
	}
	return given
}

// metaArguments are no part of a resource's or a provider's value.
var metaArguments = []string{"count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"}

func (t trace) block(b *block, path []string) []Origin {
	wanted := func(name string) bool {
		if len(path) > 0 {
			return name == path[0]
		}
		return b.kind != "resource" && b.kind != "data" && b.kind != "provider" || !slices.Contains(metaArguments, name)
	}
	rest := path[min(1, len(path)):]
	var found []Origin
	for _, name := range slices.Sorted(maps.Keys(b.attrs)) {
		if wanted(name) {
			var at selection
			for _, name := range rest {
				at = append(at, selector{name: name})
			}
			found = append(found, t.attribute(b.attrs[name], at)...)
		}
	}
	for _, nested := range b.nested {
		if !wanted(nested.kind) {
			continue
		}
		content, all := t.generate(nested)
		for _, r := range all {
			inner := trace{r.scope, t.names}
			if nested.dynamic {
				inner = inner.iterate(nested.iterator(), t, nested.attrs["for_each"])
			}
			found = append(found, inner.block(content, rest)...)
		}
	}
	return found
}

// Reference returns an expression by which the root can read an attribute of the
// resource, or "" if there is none. Of certificate_authority it reads the data.
func (r *Resource) Reference(attribute string) string {
	suffix, within := "", ""
	if attribute == "certificate_authority" {
		suffix, within = "[0].data", "data"
	}
	in := r.scope.in
	if in.call == nil {
		return readable(r.Address, r.block, "."+attribute+suffix)
	}
	for in.caller.in.call != nil {
		in = in.caller.in
	}
	for _, output := range in.outputs {
		found := in.outputOrigins(output, nil)
		if len(found) > 0 && !slices.ContainsFunc(found, func(o Origin) bool {
			return o.Altered || o.Attribute != attribute || o.Below[strings.LastIndex(o.Below, ".")+1:] != within || !o.Matches(r.Address)
		}) {
			return readable(in.address[:len(in.address)-1], in.call, "."+output.labels[0])
		}
	}
	return ""
}

// readable makes an expression of an address in the root. Under an unknown
// count the first instance is meant; under an unknown for_each none can be named.
func readable(address string, b *block, rest string) string {
	if name, unknown := strings.CutSuffix(address, AnyKey); unknown {
		if b.attrs["count"] == nil {
			return ""
		}
		address = name + keyText(cty.Zero)
	}
	return address + rest
}
