package eval

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// newFunctions returns those that are pure, and behave as Terraform's of the same name.
func newFunctions() map[string]function.Function {
	return map[string]function.Function{
		"abs":             stdlib.AbsoluteFunc,
		"ceil":            stdlib.CeilFunc,
		"chomp":           stdlib.ChompFunc,
		"chunklist":       stdlib.ChunklistFunc,
		"coalescelist":    stdlib.CoalesceListFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"contains":        stdlib.ContainsFunc,
		"csvdecode":       stdlib.CSVDecodeFunc,
		"distinct":        stdlib.DistinctFunc,
		"element":         stdlib.ElementFunc,
		"flatten":         stdlib.FlattenFunc,
		"floor":           stdlib.FloorFunc,
		"format":          stdlib.FormatFunc,
		"formatdate":      stdlib.FormatDateFunc,
		"formatlist":      stdlib.FormatListFunc,
		"indent":          stdlib.IndentFunc,
		"join":            stdlib.JoinFunc,
		"jsondecode":      stdlib.JSONDecodeFunc,
		"jsonencode":      stdlib.JSONEncodeFunc,
		"keys":            stdlib.KeysFunc,
		"log":             stdlib.LogFunc,
		"lower":           stdlib.LowerFunc,
		"max":             stdlib.MaxFunc,
		"merge":           stdlib.MergeFunc,
		"min":             stdlib.MinFunc,
		"parseint":        stdlib.ParseIntFunc,
		"pow":             stdlib.PowFunc,
		"range":           stdlib.RangeFunc,
		"regex":           stdlib.RegexFunc,
		"regexall":        stdlib.RegexAllFunc,
		"reverse":         stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc,
		"setproduct":      stdlib.SetProductFunc,
		"setsubtract":     stdlib.SetSubtractFunc,
		"setunion":        stdlib.SetUnionFunc,
		"signum":          stdlib.SignumFunc,
		"slice":           stdlib.SliceFunc,
		"sort":            stdlib.SortFunc,
		"split":           stdlib.SplitFunc,
		"strrev":          stdlib.ReverseFunc,
		"substr":          stdlib.SubstrFunc,
		"timeadd":         stdlib.TimeAddFunc,
		"title":           stdlib.TitleFunc,
		"trim":            stdlib.TrimFunc,
		"trimprefix":      stdlib.TrimPrefixFunc,
		"trimspace":       stdlib.TrimSpaceFunc,
		"trimsuffix":      stdlib.TrimSuffixFunc,
		"upper":           stdlib.UpperFunc,
		"values":          stdlib.ValuesFunc,
		"zipmap":          stdlib.ZipmapFunc,

		"tobool":   stdlib.MakeToFunc(cty.Bool),
		"tolist":   stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"tomap":    stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"tonumber": stdlib.MakeToFunc(cty.Number),
		"toset":    stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		"tostring": stdlib.MakeToFunc(cty.String),

		// go-cty lacks these, or has others under their names.
		"alltrue":      quantifier(false),
		"anytrue":      quantifier(true),
		"base64decode": fixed(base64Decode, cty.String),
		"basename":     fixed(func(a []cty.Value) (cty.Value, error) { return cty.StringVal(filepath.Base(text(a[0]))), nil }, cty.String),
		"can":          fixed(can, customdecode.ExpressionClosureType),
		"try":          variadic(function.Parameter{Type: customdecode.ExpressionClosureType}, try),
		"coalesce":     variadic(anything, coalesce),
		"endswith":     predicate(strings.HasSuffix),
		"length":       fixed(length, cty.DynamicPseudoType),
		"lookup":       variadic(anything, lookup),
		"nonsensitive": identity,
		"one":          fixed(one, cty.DynamicPseudoType),
		"pathexpand":   fixed(pathExpand, cty.String),
		"replace":      fixed(replace, cty.String, cty.String, cty.String),
		"sensitive":    identity,
		"startswith":   predicate(strings.HasPrefix),
		"strcontains":  predicate(strings.Contains),
		"yamldecode":   fixed(yamlDecode, cty.String),
	}
}

// functions is made on first use. try looks functions up itself, so it cannot be a plain initialiser.
var functions struct {
	once   sync.Once
	byName map[string]function.Function
}

var (
	anything = function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true}
	opaque   = variadic(anything, func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })
	identity = function.New(&function.Spec{
		Params: []function.Parameter{anything},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return args[0], nil },
	})
	errArguments = errors.New("unsuitable arguments")
)

// functionNamed makes any other function unknown, not an error that try would catch.
func functionNamed(name string) function.Function {
	functions.once.Do(func() { functions.byName = newFunctions() })
	if f, ok := functions.byName[strings.TrimPrefix(name, "core::")]; ok {
		return f
	}
	return opaque
}

func base64Decode(args []cty.Value) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(text(args[0]))
	return cty.StringVal(string(decoded)), err
}

// pathExpand is not pure, but a run and its plugin have the same home directory.
func pathExpand(args []cty.Value) (cty.Value, error) {
	rest, ok := strings.CutPrefix(text(args[0]), "~")
	if !ok {
		return args[0], nil
	}
	if home, _ := os.UserHomeDir(); home != "" && (rest == "" || rest[0] == '/') {
		return cty.StringVal(filepath.Join(home, rest)), nil
	}
	return cty.DynamicVal, nil
}

type implementation func(args []cty.Value) (cty.Value, error)

func (f implementation) spec() *function.Spec {
	return &function.Spec{
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f(args) },
	}
}

func fixed(f implementation, types ...cty.Type) function.Function {
	spec := f.spec()
	for _, t := range types {
		spec.Params = append(spec.Params, function.Parameter{Type: t})
	}
	return function.New(spec)
}

func variadic(each function.Parameter, f implementation) function.Function {
	spec := f.spec()
	spec.VarParam = &each
	return function.New(spec)
}

func predicate(test func(s, part string) bool) function.Function {
	return fixed(func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(text(args[0]), text(args[1]))), nil
	}, cty.String, cty.String)
}

// quantifier gives the decisive answer as soon as one element has it.
func quantifier(decisive bool) function.Function {
	return fixed(func(args []cty.Value) (cty.Value, error) {
		result := cty.BoolVal(!decisive)
		for _, v := range args[0].Elements() {
			if !v.IsKnown() {
				result = cty.UnknownVal(cty.Bool)
			} else if (text(v) == "true") == decisive {
				return cty.BoolVal(decisive), nil
			}
		}
		return result, nil
	}, cty.List(cty.Bool))
}

// length also takes strings and objects.
func length(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case v.Type() == cty.String:
		return stdlib.Strlen(v)
	case v.Type().IsObjectType():
		return cty.NumberIntVal(int64(len(v.Type().AttributeTypes()))), nil
	}
	return stdlib.Length(args[0])
}

// coalesce also passes over empty strings.
func coalesce(args []cty.Value) (cty.Value, error) {
	var types []cty.Type
	for _, arg := range args {
		if arg.Type() != cty.DynamicPseudoType {
			types = append(types, arg.Type())
		}
	}
	for _, arg := range args {
		if !arg.IsKnown() {
			return cty.DynamicVal, nil
		}
		if arg.IsNull() || arg.RawEquals(cty.StringVal("")) {
			continue
		}
		if common, _ := convert.UnifyUnsafe(types); common != cty.NilType {
			return convert.Convert(arg, common)
		}
		break
	}
	return cty.NilVal, errArguments
}

// lookup also takes a null default, or none.
func lookup(args []cty.Value) (cty.Value, error) {
	if len(args) < 2 || len(args) > 3 || args[0].IsNull() || args[1].IsNull() {
		return cty.NilVal, errArguments
	}
	from, key, t := args[0], text(args[1]), args[0].Type()
	switch {
	case !from.IsKnown() || !args[1].IsKnown():
		return cty.DynamicVal, nil
	case t.IsObjectType() && t.HasAttribute(key):
		return from.GetAttr(key), nil
	case t.IsMapType() && from.HasIndex(cty.StringVal(key)).True():
		return from.Index(cty.StringVal(key)), nil
	case t.IsObjectType() && len(args) == 3:
		return args[2], nil
	case t.IsMapType() && len(args) == 3:
		return convert.Convert(args[2], t.ElementType())
	}
	return cty.NilVal, errArguments
}

// replace takes a pattern between slashes as a regular expression.
func replace(args []cty.Value) (cty.Value, error) {
	if p := text(args[1]); len(p) > 1 && p[0] == '/' && p[len(p)-1] == '/' {
		return stdlib.RegexReplace(args[0], cty.StringVal(p[1:len(p)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}

func one(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case !isSequence(v.Type()):
	case !v.Length().IsKnown():
		return cty.DynamicVal, nil
	case v.LengthInt() == 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case v.LengthInt() == 1:
		return v.AsValueSlice()[0], nil
	}
	return cty.NilVal, errArguments
}
