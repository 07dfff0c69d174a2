package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// A graph is the order in which Terraform visits blocks. It does not depend on
// any value.
type graph struct {
	waiting map[vertex][]vertex        // those that refer to a vertex
	after   map[vertex]map[vertex]bool // those that have a path to it, once asked for
}

// A vertex is a declaration or a local of a module, or the module's start or end.
type vertex struct {
	node *node
	name string
}

const (
	moduleStart = "start" // waits for the call's count, for_each and depends_on
	moduleEnd   = "end"   // waits for everything in the module
)

// DependsOn reports whether Terraform's graph has a path from r's block to
// other's. As there, counts and conditions make no difference.
func (r *Resource) DependsOn(other *Resource) bool {
	return r.scope.in.config.dependencies().dependents(other.vertex())[r.vertex()]
}

// DependsOnBranch is DependsOn between the blocks or module calls that lead to r and
// to other from the innermost module that has both. If it holds, a depends_on
// there from other's to r's would close a cycle.
func (r *Resource) DependsOnBranch(other *Resource) bool {
	from, to := r.vertex(), other.vertex()
	for ours, theirs := r.scope.in, other.scope.in; ours.node != theirs.node; {
		// A module's path is longer than that of any module above it.
		if len(ours.path) >= len(theirs.path) {
			from, ours = vertex{ours.node, moduleEnd}, ours.caller.in
		} else {
			to, theirs = vertex{theirs.node, moduleStart}, theirs.caller.in
		}
	}
	return r.scope.in.config.dependencies().dependents(to)[from]
}

// Downstream returns a search of blocks for those that are a resource's own or
// depend on it. That gives their addresses, sorted, at the cost of its dependents alone.
func Downstream(blocks []*Resource) func(of *Resource) []string {
	addresses := map[vertex]string{}
	for _, b := range blocks {
		addresses[b.vertex()] = b.Block
	}
	return func(of *Resource) (found []string) {
		reached := slices.Collect(maps.Keys(of.scope.in.config.dependencies().dependents(of.vertex())))
		for _, v := range append(reached, of.vertex()) {
			if address, ok := addresses[v]; ok {
				found = append(found, address)
			}
		}
		slices.Sort(found)
		return slices.Compact(found)
	}
}

func (r *Resource) vertex() vertex { return r.scope.in.vertex(r.block) }

func (c *Config) dependencies() *graph {
	if c.graph == nil {
		c.graph = &graph{waiting: map[vertex][]vertex{}, after: map[vertex]map[vertex]bool{}}
		c.graph.addModule(c.root)
	}
	return c.graph
}

// dependents searches backwards, because many resources are asked about a few.
func (g *graph) dependents(of vertex) map[vertex]bool {
	if g.after[of] == nil {
		found := map[vertex]bool{}
		for queue := []vertex{of}; len(queue) > 0; queue = queue[1:] {
			for _, v := range g.waiting[queue[0]] {
				if !found[v] {
					found[v] = true
					queue = append(queue, v)
				}
			}
		}
		g.after[of] = found
	}
	return g.after[of]
}

func (n *node) vertex(b *block) vertex {
	name := b.kind + "." + strings.Join(b.labels, ".")
	if b.kind == "provider" {
		name += "." + b.text("alias")
	}
	return vertex{n, name}
}

func (g *graph) connect(from, to vertex) { g.waiting[to] = append(g.waiting[to], from) }

func (g *graph) addModule(in *instance) {
	n := in.node
	member := func(v vertex) vertex {
		g.connect(v, vertex{n, moduleStart})
		g.connect(vertex{n, moduleEnd}, v)
		return v
	}
	g.connect(vertex{n, moduleEnd}, vertex{n, moduleStart})
	for name, a := range n.locals {
		if in.config.watch.stopped(a.Range) {
			return
		}
		g.addExpression(member(vertex{n, "local." + name}), n, a.Expr)
	}
	for _, b := range n.declared {
		if in.config.watch.stopped(b.header) {
			return
		}
		switch b.kind {
		case "module":
			child := in.newChild(b, scope{in: in}.suppose(b, cty.DynamicVal))
			g.connect(vertex{child.node, moduleStart}, vertex{n, moduleStart})
			g.connect(vertex{n, moduleEnd}, vertex{child.node, moduleEnd})
			g.addCall(b, n, child.node)
			g.addModule(child)
			continue
		case "resource", "data", "ephemeral":
			if p := (scope{in: in}).providerOf(b); p.block.kind != "" {
				g.connect(n.vertex(b), p.scope.in.vertex(p.block))
			}
		}
		g.addBlock(member(n.vertex(b)), n, b)
	}
}

func (g *graph) addCall(call *block, caller, called *node) {
	start := vertex{called, moduleStart}
	for name, a := range call.attrs {
		switch name {
		case "count", "for_each", "depends_on", "lifecycle":
			g.addArgument(start, caller, name, a.Expr)
		default:
			g.addExpression(vertex{called, "variable." + name}, caller, a.Expr)
		}
	}
	for _, nested := range call.nested {
		g.addBlock(start, caller, nested)
	}
}

func (g *graph) addBlock(from vertex, n *node, b *block) {
	for name, a := range b.attrs {
		// A variable's type and default, and what ignore_changes lists, only look like references.
		if b.kind != "variable" && (b.kind != "lifecycle" || name != "ignore_changes") {
			g.addArgument(from, n, name, a.Expr)
		}
	}
	for _, nested := range b.nested {
		g.addBlock(from, n, nested)
	}
}

// addArgument also reads the addresses that JSON and old configurations quote.
func (g *graph) addArgument(from vertex, n *node, name string, e hcl.Expression) {
	g.addExpression(from, n, e)
	switch name {
	case "depends_on", "replace_triggered_by":
		items, _ := hcl.ExprList(e)
		for _, item := range items {
			if parsed, ok := parseExpression(literal(item), item.Range()); ok {
				g.addExpression(from, n, parsed)
			}
		}
	case "lifecycle":
		items, _ := hcl.ExprList(e)
		for _, item := range items {
			g.addArgument(from, n, name, item)
		}
		pairs, _ := hcl.ExprMap(e)
		for _, pair := range pairs {
			g.addArgument(from, n, literal(pair.Key), pair.Value)
		}
	}
}

func (g *graph) addExpression(from vertex, n *node, e hcl.Expression) {
	for _, ref := range e.Variables() {
		g.connect(from, n.referent(ref))
	}
}

// referent is the vertex that a reference names. One that is not declared, such
// as count.index, waits for nothing.
func (n *node) referent(ref hcl.Traversal) vertex {
	root, name := ref.RootName(), nameAt(ref, 1)
	switch root {
	case "var":
		return vertex{n, "variable." + name}
	case "local":
		return vertex{n, "local." + name}
	case "data", "ephemeral", "resource":
		return vertex{n, root + "." + name + "." + nameAt(ref, 2)}
	case "module":
		// Terraform ends a reference at a splat or a computed index, so
		// module.x[*].name waits for the whole module.
		for _, t := range ref[min(2, len(ref)):min(4, len(ref))] {
			if output, ok := t.(hcl.TraverseAttr); ok {
				return vertex{n.children[name], "output." + output.Name}
			}
		}
		return vertex{n.children[name], moduleEnd}
	}
	return vertex{n, "resource." + root + "." + name}
}
