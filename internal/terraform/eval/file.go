package eval

import (
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"kguard/internal/store/safefile"
)

// maxText is for a file that the code reads.
const maxText safefile.Size = 1 << 20

// file is unknown, and no error that try would catch, where kguard cannot read what Terraform may.
// With no variables, the question is about another run, and a file may have changed as they may.
func (c *Config) file(args []cty.Value) (cty.Value, error) {
	name, _ := pathExpand(args) // it has no error
	path := c.abs(text(name))
	if c.options.VarsUnknown || !name.IsKnown() || IsDescriptor(path) {
		return cty.DynamicVal, nil
	}
	c.files[path] = true
	return c.root.remember("file."+path, func() cty.Value {
		content, err := safefile.ReadFile(path, maxText)
		c.size += safefile.Size(len(content))
		if err != nil || c.size > maxCode || tooDeep(content) {
			return cty.DynamicVal
		}
		return cty.StringVal(string(content))
	}), nil
}

// yamlDecode has the YAML library look first, since only that limits depth and aliases.
func yamlDecode(args []cty.Value) (cty.Value, error) {
	if yaml.Unmarshal([]byte(text(args[0])), new(any)) != nil {
		return cty.DynamicVal, nil
	}
	return ctyyaml.YAMLDecodeFunc.Call(args)
}
