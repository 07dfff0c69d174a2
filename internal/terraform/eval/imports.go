package eval

import (
	"slices"
	"strings"
)

// importTargets are the instances of one resource that import blocks name. An
// instance is its keys: one for each module on the way, then its own.
type importTargets struct {
	blocks  []*block
	exact   map[string]bool // nil until the blocks are evaluated
	all     [][]string
	unknown [][]string // those with a key that is unknown
}

func (in *instance) imported(name, key string) bool {
	c := in.config
	if len(c.root.imports) == 0 {
		return false
	}
	keys := []string{key}
	for at := in; at.call != nil; at = at.caller.in {
		name = "module." + at.call.labels[0] + "." + name
		keys = append(keys, at.caller.key)
	}
	slices.Reverse(keys)
	targets := c.importsOf(name)
	if targets == nil {
		return false
	}
	candidates := targets.unknown
	if slices.Contains(keys, AnyKey) {
		candidates = targets.all
	}
	return targets.exact[strings.Join(keys, ".")] || slices.ContainsFunc(candidates, func(target []string) bool {
		return slices.EqualFunc(target, keys, sameKey)
	})
}

// importsOf evaluates the import blocks for an address without keys.
func (c *Config) importsOf(address string) *importTargets {
	if c.imports == nil {
		c.indexImports()
	}
	t := c.imports[address]
	if t == nil || t.exact != nil {
		return t
	}
	t.exact = map[string]bool{}
	for _, b := range t.blocks {
		steps := parseAddress(b.attrs["to"].Expr)
		for _, r := range (scope{in: c.root}).repeat(b) {
			// Names come in pairs, module.NAME or TYPE.NAME, and a key follows a pair.
			keys := make([]string, len(steps)/2)
			for i := range keys {
				if key := steps[2*i+1].key; key != nil {
					keys[i] = keyText(r.eval(key))
				}
			}
			t.exact[strings.Join(keys, ".")] = true
			t.all = append(t.all, keys)
			if slices.Contains(keys, AnyKey) {
				t.unknown = append(t.unknown, keys)
			}
		}
	}
	return t
}

func (c *Config) indexImports() {
	c.imports = map[string]*importTargets{}
	for _, b := range c.root.imports {
		if b.attrs["to"] == nil {
			continue
		}
		var names []string
		for _, s := range parseAddress(b.attrs["to"].Expr) {
			names = append(names, s.name)
		}
		address := strings.Join(names, ".")
		if c.imports[address] == nil {
			c.imports[address] = &importTargets{}
		}
		c.imports[address].blocks = append(c.imports[address].blocks, b)
	}
}
