package eval

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// A module is the parsed content of one directory, with its overrides applied.
type module struct {
	declared  map[string]*block // by address, such as variable.x or resource.type.name
	resources []*block
	calls     []*block
	outputs   []*block
	imports   []*block
	locals    map[string]*attribute
	sources   map[string]string // a provider's local name to namespace/type
	versions  map[string]string // and to its version constraint
	providers map[providerKey]*block
	absent    bool // it stands in for one that is not installed
}

func (c *Config) parseModule(dir string) (*module, error) {
	paths, err := sourceFiles(dir, c.options.Tofu)
	if err != nil {
		return nil, err
	}
	c.files[dir] = true
	m := &module{
		declared:  map[string]*block{},
		locals:    map[string]*attribute{},
		sources:   map[string]string{},
		versions:  map[string]string{},
		providers: map[providerKey]*block{},
	}
	for _, path := range paths {
		c.files[path] = true
		blocks, err := c.parseSource(path)
		if err != nil {
			return nil, err
		}
		for _, b := range blocks {
			if b.Type == "terraform" {
				m.addRequirements(b)
			} else if err := m.add(newBlock(b), isOverride(path)); err != nil {
				return nil, err
			}
		}
	}
	for _, b := range m.declared {
		if b.kind == "provider" {
			m.providers[providerKey{source: m.source(b.labels[0]), alias: b.text("alias")}] = b
		}
	}
	return m, nil
}

func (m *module) add(b *block, override bool) error {
	address := b.kind + "." + strings.Join(b.labels, ".")
	switch b.kind {
	case "import":
		m.imports = append(m.imports, b)
		return nil
	case "locals":
		for name, a := range b.attrs {
			if old := m.locals[name]; old != nil && !override {
				return duplicate("local."+name, a.Range, old.Range)
			}
			m.locals[name] = a
		}
		return nil
	case "provider":
		if alias := b.text("alias"); alias != "" {
			address += "." + alias
		}
	}
	if old := m.declared[address]; old != nil {
		if !override {
			return duplicate(address, b.header, old.header)
		}
		old.override(b)
		return nil
	}
	m.declared[address] = b
	switch b.kind {
	case "resource", "data":
		m.resources = append(m.resources, b)
	case "module":
		m.calls = append(m.calls, b)
	case "output":
		m.outputs = append(m.outputs, b)
	}
	return nil
}

func duplicate(address string, here, first hcl.Range) error {
	return fmt.Errorf("%s: %q is already declared at %s", place(here), address, place(first))
}

func (m *module) addRequirements(settings *hcl.Block) {
	content, _, _ := settings.Body.PartialContent(settingsSchema)
	for _, required := range content.Blocks.OfType("required_providers") {
		attrs, _ := required.Body.JustAttributes()
		for name, a := range attrs {
			delete(m.sources, name)
			pairs, _ := hcl.ExprMap(a.Expr) // the old form is a version alone
			m.versions[name] = literal(a.Expr)
			for _, pair := range pairs {
				if literal(pair.Key) == "version" {
					m.versions[name] = literal(pair.Value)
				}
				if literal(pair.Key) != "source" {
					continue
				}
				parts := strings.Split("hashicorp/"+strings.ToLower(literal(pair.Value)), "/")
				m.sources[name] = strings.Join(parts[len(parts)-2:], "/")
			}
		}
	}
}

// source returns the namespace and type of the provider with a local name.
func (m *module) source(name string) string {
	return cmp.Or(m.sources[name], "hashicorp/"+name)
}

// localName is the inverse of source.
func (m *module) localName(source string) string {
	for _, name := range slices.Sorted(maps.Keys(m.sources)) {
		if m.sources[name] == source {
			return name
		}
	}
	return path.Base(source)
}
