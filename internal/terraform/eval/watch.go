package eval

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kguard/internal/store/safefile"
)

const (
	deadline                = 10 * time.Second
	maxMemory safefile.Size = 640 << 20
	maxChain                = 10_000 // of references that wait for each other on the stack
	// maxValue is for what the deadline cannot interrupt: one walk of a value, or one call of a function.
	maxValue = 2_000_000
)

var errLargeValue = safefile.Past("%d elements in a value", maxValue)

// A watch ends the work on a configuration that takes too long or too much
// memory. From then on every value is unknown, and err says why.
type watch struct {
	err error
	// left runs down only during evaluation, since a caller may pull state between two questions.
	left          time.Duration
	began, looked time.Time
	depth         int
	unknowns      int // how many unknown values were met, for try to compare
}

func newWatch() *watch { return &watch{left: deadline, looked: time.Now()} }

// enter starts on an expression, and leave ends that.
func (w *watch) enter(at hcl.Range) {
	if w.depth++; w.depth == 1 {
		w.began = time.Now()
	} else if w.depth > maxChain {
		w.stop(at, safefile.Past("%d references in a chain", maxChain))
	}
}

func (w *watch) leave() {
	if w.depth--; w.depth == 0 {
		w.left -= time.Since(w.began)
	}
}

func (w *watch) stop(at hcl.Range, limit error) {
	if w.err == nil {
		w.err = fmt.Errorf("%s: the configuration %w", place(at), limit)
	}
}

// stopped is asked wherever work can multiply.
func (w *watch) stopped(at hcl.Range) bool {
	if w.err != nil || time.Since(w.looked) < time.Millisecond {
		return w.err != nil
	}
	if w.looked = time.Now(); w.depth > 0 && w.looked.Sub(w.began) > w.left {
		w.stop(at, safefile.Past("%d seconds of evaluation", int(deadline.Seconds())))
	} else if liveHeap() > maxMemory {
		runtime.GC() // the figure is from the last collection
		if liveHeap() > maxMemory {
			w.stop(at, safefile.Past("%s of memory", maxMemory))
		}
	}
	return w.err != nil
}

func liveHeap() safefile.Size {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return safefile.Size(sample[0].Value.Uint64())
}

// measured returns v, unless it is too large.
func (w *watch) measured(v cty.Value, at hcl.Range) cty.Value {
	if w.size(v) > maxValue {
		w.stop(at, errLargeValue)
		return cty.DynamicVal
	}
	return v
}

// size counts a value's elements until they are too many. Values share their
// parts, so one that is small in memory can take years to walk.
func (w *watch) size(v cty.Value) int {
	n := 1
	switch {
	case !v.IsKnown():
		w.unknowns++
	case v.IsNull():
	case v.Type() == cty.String:
		n += len(v.AsString()) / 16
	case v.Type() == cty.Number:
		exponent := v.AsBigFloat().MantExp(nil)
		n += exponent * exponent / 1024 // as the work of printing it grows
	case v.CanIterateElements():
		for it := v.ElementIterator(); n <= maxValue && it.Next(); {
			_, element := it.Element()
			n += w.size(element)
		}
	}
	return n
}

// watched is a part of an expression that answers to a watch. Embedding
// parentheses keeps that part visible to HCL's walks.
type watched struct {
	*hclsyntax.ParenthesesExpr
	watch *watch
}

func (w *watch) wrap(e hclsyntax.Expression) watched {
	if old, ok := e.(watched); ok {
		e = old.Expression
	}
	return watched{&hclsyntax.ParenthesesExpr{Expression: e, SrcRange: e.Range()}, w}
}

func (e watched) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if e.watch.stopped(e.SrcRange) {
		return cty.DynamicVal, nil
	}
	v, diags := e.Expression.Value(ctx)
	if diags.HasErrors() {
		return v, diags
	}
	return e.watch.measured(v, e.SrcRange), diags
}

// wrapParts wraps the parts of a node through which work can multiply.
func (w *watch) wrapParts(n hclsyntax.Node) {
	wrap := func(parts ...*hclsyntax.Expression) {
		for _, part := range parts {
			if *part != nil {
				*part = w.wrap(*part)
			}
		}
	}
	switch n := n.(type) {
	case *hclsyntax.ForExpr:
		wrap(&n.CollExpr, &n.KeyExpr, &n.ValExpr, &n.CondExpr)
	case *hclsyntax.BinaryOpExpr:
		wrap(&n.LHS, &n.RHS)
	case *hclsyntax.ConditionalExpr:
		wrap(&n.TrueResult, &n.FalseResult)
	case *hclsyntax.IndexExpr:
		wrap(&n.Key)
	case *hclsyntax.FunctionCallExpr:
		for i := range n.Args {
			wrap(&n.Args[i])
		}
	case *hclsyntax.TemplateExpr:
		for i := range n.Parts {
			wrap(&n.Parts[i])
		}
	}
}
