// Package module reads a root's configuration and its installed modules. It
// evaluates as far as is certain, and calls the rest unknown.
package module

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
)

type Options struct {
	Dir, DataDir, Workspace string
	Tofu                    bool
	Env                     []string
	Vars                    []VarOption
	SavedPlan               string
	VarsUnknown             bool
}
type VarOption struct {
	File  bool
	Value string
}
type Config struct{}

func Load(Options) (*Config, error)                                          { return nil, errors.ErrUnsupported }
func Backend(dir string, tofu bool) string                                   { return "" }
func (c *Config) Files() []string                                            { return nil }
func (c *Config) Resources(match func(resourceType string) bool) []*Resource { return nil }

type Resource struct {
	Address, Type           string
	Data, Certain, Imported bool
	Range                   hcl.Range
}

func (r *Resource) Value(path ...string) Value { return Value{} }
func (r *Resource) Provider() *Provider        { return nil }

type Provider struct {
	Type, Address string
	Range         hcl.Range
}

func (p *Provider) Value(path ...string) Value { return Value{} }

type Value struct{ Set, Known bool }

func (v Value) Text() string    { return "" }
func (v Value) Texts() []string { return nil }
