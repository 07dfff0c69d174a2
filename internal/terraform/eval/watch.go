package eval

import (
	"fmt"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kguard/internal/store/safefile"
)

// The limits on a configuration.
const (
	// maxCode is for a root with its modules and variables. Parsed, code takes some fifty times its size.
	maxCode safefile.Size = 16 << 20
	// maxDepth is for brackets, and for references that wait for each other. Go cannot recover from a full stack.
	maxDepth = 10_000
	deadline = 10 * time.Second
)

var errTooDeep = safefile.Past("%d levels of nesting", maxDepth)

// tooDeep counts brackets wherever they stand, in strings and comments too.
func tooDeep(src []byte) bool {
	depth := 0
	for _, c := range src {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
		if depth > maxDepth {
			return true
		}
	}
	return false
}

// A watch ends the work on a configuration that has passed a limit. From then on every value is unknown, and err says why.
type watch struct {
	err error
	// left runs down only during evaluation, since a caller may pull state between two questions.
	left  time.Duration
	began time.Time
	depth int
}

func newWatch() *watch { return &watch{left: deadline} }

// enter starts on a piece of work, and leave ends that.
func (w *watch) enter(at hcl.Range) {
	w.depth++
	if w.depth == 1 {
		w.began = time.Now()
	} else if w.depth > maxDepth {
		w.stop(at, errTooDeep)
	}
}

func (w *watch) leave() {
	w.depth--
	if w.depth == 0 {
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
	if w.depth > 0 && time.Since(w.began) > w.left {
		w.stop(at, safefile.Past("%d seconds of evaluation", int(deadline.Seconds())))
	}
	return w.err != nil
}

// watched is the collection of a loop, at which the deadline can end nested loops.
// Embedding parentheses keeps it visible to HCL's walks.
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
	return e.Expression.Value(ctx)
}
