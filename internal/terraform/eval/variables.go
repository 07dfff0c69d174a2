package eval

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"kguard/internal/store/safefile"
)

// inputs are the values given to the root's variables.
type inputs struct {
	values map[string]cty.Value
	hidden bool // any other variable may have been given a value too
}

// readInputs reads each source of values in rising precedence.
func (c *Config) readInputs() (inputs, error) {
	o := c.options
	if o.VarsUnknown {
		return inputs{hidden: true}, nil
	}
	if o.SavedPlan != "" {
		c.files[c.abs(o.SavedPlan)] = true
	}
	var given []VarOption
	for _, entry := range o.Env {
		if assignment, ok := strings.CutPrefix(entry, "TF_VAR_"); ok {
			given = append(given, VarOption{Value: assignment})
		}
	}
	entries, err := os.ReadDir(o.Dir)
	if err != nil {
		return inputs{}, err
	}
	var auto []VarOption
	for _, e := range entries {
		file := VarOption{File: true, Value: e.Name()}
		if name := strings.TrimSuffix(e.Name(), ".json"); name == "terraform.tfvars" {
			given = append(given, file)
		} else if strings.HasSuffix(name, ".auto.tfvars") {
			auto = append(auto, file)
		}
	}
	in := inputs{values: map[string]cty.Value{}}
	for _, option := range append(append(given, auto...), o.Vars...) {
		if option.File {
			if err := c.readVarFile(&in, c.abs(option.Value)); err != nil {
				return inputs{}, err
			}
		} else if name, raw, ok := strings.Cut(option.Value, "="); ok {
			if decl := c.root.declared["variable."+name]; decl != nil {
				in.values[name] = c.parseInput(decl, raw)
			}
		}
	}
	return in, nil
}

// IsDescriptor reports whether a path means another file to each process.
func IsDescriptor(path string) bool {
	return path == "/dev/stdin" || filepath.Dir(path) == "/dev/fd" || strings.HasPrefix(path, "/proc/self/")
}

func (c *Config) readVarFile(in *inputs, path string) error {
	// A pipe, the run's own descriptor, an encrypted file or one since removed could have set anything.
	info, err := os.Stat(path)
	descriptor := IsDescriptor(path)
	if !descriptor {
		c.files[path] = true
	}
	if descriptor || errors.Is(err, fs.ErrNotExist) || err == nil && (!info.Mode().IsRegular() || isEncrypted(path)) {
		clear(in.values)
		in.hidden = true
		return nil
	}
	src, err := c.readCode(path)
	if err != nil {
		return err
	}
	file, diags := parse(src, path)
	if diags.HasErrors() {
		return firstError(diags, path, false)
	}
	if body, native := file.Body.(*hclsyntax.Body); native && len(body.Blocks) > 0 {
		return fmt.Errorf("%s: Unexpected block", place(body.Blocks[0].TypeRange)) // HCL would quote its first word
	}
	attrs, diags := file.Body.JustAttributes()
	if diags.HasErrors() {
		return firstError(diags, path, false)
	}
	for name, a := range attrs {
		in.values[name] = c.watch.constant(a.Expr)
	}
	return nil
}

// isEncrypted reports whether a file is no text in any encoding, as git-crypt leaves it in a checkout that has no key.
func isEncrypted(path string) bool {
	data, _ := safefile.ReadFile(path, maxCode) // readCode reports the error
	text := safefile.Decode(data)
	return bytes.HasPrefix(data, []byte("\x00GITCRYPT")) || bytes.IndexByte(text, 0) >= 0 && !utf8.Valid(text)
}

// parseInput reads the text of a -var or TF_VAR_*, which is an expression only
// for a variable that declares a type that is not primitive.
func (c *Config) parseInput(decl *block, raw string) cty.Value {
	if ty, _, _ := variableType(decl); decl.attrs["type"] == nil || ty.IsPrimitiveType() {
		return cty.StringVal(raw)
	}
	expr, ok := parseExpression(raw, hcl.Range{Filename: "var." + decl.labels[0], Start: hcl.InitialPos})
	if !ok {
		return cty.DynamicVal
	}
	return c.watch.constant(expr)
}

func variableType(decl *block) (ty cty.Type, defaults *typeexpr.Defaults, ok bool) {
	a := decl.attrs["type"]
	if a == nil {
		return cty.DynamicPseudoType, nil, true
	}
	switch hcl.ExprAsKeyword(a.Expr) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil, true
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil, true
	}
	ty, defaults, diags := typeexpr.TypeConstraintWithDefaults(a.Expr)
	return ty, defaults, !diags.HasErrors()
}

func (in *instance) variable(name string) cty.Value {
	decl := in.declared["variable."+name]
	if decl == nil {
		return cty.DynamicVal
	}
	return in.remember("var."+name, func() cty.Value {
		v, given := in.input(name)
		if !given || v.IsNull() && decl.text("nullable") == "false" {
			fallback := decl.attrs["default"]
			if fallback == nil {
				return cty.DynamicVal
			}
			v = fallback.constant(in.config.watch)
		}
		return conform(v, decl)
	})
}

// conform converts a value to the type that a variable or an output declares.
func conform(v cty.Value, decl *block) cty.Value {
	ty, defaults, ok := variableType(decl)
	if !ok {
		return cty.DynamicVal
	}
	if defaults != nil && !v.IsNull() {
		v = defaults.Apply(v)
	}
	v, err := convert.Convert(v, ty)
	if err != nil {
		return cty.DynamicVal
	}
	return v
}

func (in *instance) input(name string) (v cty.Value, given bool) {
	if in.call != nil {
		if a := in.call.attrs[name]; a != nil {
			return in.caller.eval(a), true
		}
		return cty.DynamicVal, false
	}
	if v, ok := in.config.options.Values[name]; ok {
		return v, true
	}
	if o := in.config.options; (o.SavedPlan != "" || o.Values != nil) && !o.VarsUnknown && in.declared["variable."+name].text("ephemeral") != "true" {
		return cty.DynamicVal, false
	}
	if v, ok := in.config.inputs.values[name]; ok {
		return v, true
	}
	return cty.DynamicVal, in.config.inputs.hidden
}

// startDir gives path.cwd. Under -chdir that is not the root, and a PWD that
// points elsewhere is the only sign of it.
func startDir(o Options) cty.Value {
	for _, entry := range o.Env {
		if pwd, ok := strings.CutPrefix(entry, "PWD="); ok {
			start, _ := os.Stat(pwd)
			root, _ := os.Stat(o.Dir)
			if !os.SameFile(start, root) {
				return cty.UnknownVal(cty.String)
			}
			return cty.StringVal(pwd)
		}
	}
	return cty.StringVal(o.Dir)
}
