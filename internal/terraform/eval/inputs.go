package eval

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Input is a variable of the root, the workspace or a file, that a value depends on.
type Input struct {
	Name  string
	Value Value
	// Default is set if nobody gave it its value, and Sensitive if the code says so.
	Default, Sensitive bool
}

// Inputs follows the argument at a path to the root's variables, also through the name of a data source.
// It takes in both sides of a condition, since all that is made from a sensitive variable must be hidden.
func (a Arguments) Inputs(path ...string) []Input {
	w := inputWalk{seen: map[walked]bool{}}
	w.block(a.scope.in, a.block, path)
	return w.found
}

type inputWalk struct {
	seen  map[walked]bool
	found []Input
}

type walked struct {
	in   *instance
	name string
}

func (w *inputWalk) block(in *instance, b *block, path []string) {
	if b == nil || len(path) == 0 {
		return
	}
	if a := b.attrs[path[0]]; a != nil {
		w.expression(in, a.Expr, path[1:]...)
	}
	for _, nested := range b.nested {
		if nested.kind == path[0] {
			w.block(in, cmp.Or(nested.child("content"), nested), path[1:])
		}
	}
}

// within narrows an object or a list that is written out to one of its values, as far as it can.
func within(e hcl.Expression, path []string) (narrowed hcl.Expression, reached bool) {
	items, _ := hcl.ExprList(e)
	if i, err := strconv.Atoi(strings.Join(path, ".")); err == nil && i >= 0 && i < len(items) {
		return items[i], true
	}
	pairs, _ := hcl.ExprMap(e)
	for _, pair := range pairs {
		if len(path) > 0 && cmp.Or(hcl.ExprAsKeyword(pair.Key), literal(pair.Key)) == path[0] {
			return within(pair.Value, path[1:])
		}
	}
	return e, len(path) == 0
}

func (w *inputWalk) expression(in *instance, e hcl.Expression, path ...string) {
	e, _ = within(e, path)
	_ = hclsyntax.VisitAll(nativeSyntax(e), func(n hclsyntax.Node) hcl.Diagnostics {
		if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && call.Name == "file" {
			w.add(Input{Name: "the file that is read at " + filepath.Base(place(call.NameRange))})
		}
		return nil
	})
	for _, ref := range e.Variables() {
		root, name := ref.RootName(), nameAt(ref, 1)
		at := walked{in, root + "." + name + "." + nameAt(ref, 2) + "." + nameAt(ref, 3)}
		if w.seen[at] || len(w.seen) > maxDepth {
			continue
		}
		w.seen[at] = true
		switch {
		case root == "var" && in.call == nil:
			w.variable(in, name)
		case root == "var":
			w.block(in.caller.in, in.call, []string{name})
		case root == "local" && in.locals[name] != nil:
			w.expression(in, in.locals[name].Expr, nameAt(ref, 2))
		case root == "module" && in.declared["module."+name] != nil:
			child := in.child(in.declared["module."+name], cty.DynamicVal)
			w.block(child, cmp.Or(child.declared["output."+nameAt(ref, 2)], child.declared["output."+nameAt(ref, 3)]), []string{"value"})
		case root == "data":
			for _, argument := range []string{"name", "workspace", "config"} {
				w.block(in, in.declared["data."+name+"."+nameAt(ref, 2)], []string{argument})
			}
		case name == "workspace" && namespaces[root]:
			w.add(Input{Name: root + ".workspace", Value: descend(in.resolve(root, name, nil), nil)})
		}
	}
}

func (w *inputWalk) variable(root *instance, name string) {
	if decl := root.declared["variable."+name]; decl != nil {
		_, given := root.input(name)
		w.add(Input{Name: "var." + name, Value: descend(root.variable(name), nil), Default: !given, Sensitive: decl.text("sensitive") == "true"})
	}
}

func (w *inputWalk) add(input Input) {
	if !slices.ContainsFunc(w.found, func(other Input) bool { return other.Name == input.Name }) {
		w.found = append(w.found, input)
	}
}
