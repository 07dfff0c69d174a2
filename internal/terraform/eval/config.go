// Package eval reads a root's configuration and its installed modules. It
// evaluates as far as is certain, and calls the rest unknown.
package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kguard/internal/store/safefile"
)

// Options say which root to read, and what its run was given.
type Options struct {
	Dir, DataDir, Workspace string // the directories are absolute

	Tofu        bool        // .tofu files count, and shadow .tf files of the same name
	Env         []string    // for TF_VAR_* and PWD
	Vars        []VarOption // in command-line order
	SavedPlan   string      // the plan being applied: Values then has all variables but the ephemeral ones
	VarsUnknown bool        // no root variable is certain
	Partial     bool        // a module that is not installed has no blocks, and unknown outputs

	Values    map[string]cty.Value `json:"-"` // root variables from a plan, which beat all others
	Resources Resources            `json:"-"` // nil if every resource is unknown
}

// Resources gives the values of a resource's or data source's instances, by its address with the keys of its modules.
// An instance is there under its key, which is "" if it has none. A resource with no instance is unknown.
type Resources func(address string) map[string]cty.Value

// VarOption is the argument of one -var or -var-file.
type VarOption struct {
	File  bool
	Value string
}

// Config is a root with its modules. It evaluates on demand and remembers the
// answers, so neither it nor what it returns is safe for concurrent use.
type Config struct {
	options Options
	files   map[string]bool
	size    safefile.Size // of the code and variables that have been read
	watch   *watch
	root    *instance
	inputs  inputs
	cwd     cty.Value
	imports map[string]*importTargets // by address without keys

	graph  *graph // made on first use
	traced map[tracedValue][]Origin
	parts  map[hclsyntax.Expression]*attribute // of expressions, compiled for a trace
	lexed  map[string]hclsyntax.Tokens
}

// Load parses a root, its modules and its variables, and evaluates nothing.
func Load(o Options) (*Config, error) {
	c := &Config{options: o, files: map[string]bool{}, watch: newWatch(), cwd: startDir(o)}
	l := loader{config: c, parsed: map[string]*module{}, open: map[*module]bool{}}
	tree, err := l.load(".", "")
	if err != nil {
		return nil, err
	}
	c.root, c.lexed = newInstance(c, tree), map[string]hclsyntax.Tokens{}
	c.traced, c.parts = map[tracedValue][]Origin{}, map[hclsyntax.Expression]*attribute{}
	c.inputs, err = c.readInputs()
	if err != nil || c.Err() != nil {
		return nil, cmp.Or(err, c.Err())
	}
	return c, nil
}

// Err returns the limit that evaluation has passed, if any. Answers are then
// incomplete, so a caller asks this after its last question, and before it uses any.
func (c *Config) Err() error { return c.watch.err }

// Files lists every file and directory whose change could alter an answer. Some
// may not exist.
func (c *Config) Files() []string {
	return slices.Sorted(maps.Keys(c.files))
}
