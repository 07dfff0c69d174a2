package terminal

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"kguard/internal/process"
)

const (
	// quiet is how long work may take unremarked, and redraw how often its line is drawn from then on.
	quiet  = 700 * time.Millisecond
	redraw = 200 * time.Millisecond

	clearLine = "\r\x1b[K"
)

// Progress is one line on stderr that says what kguard is waiting for. It leaves no trace.
type Progress struct {
	done  atomic.Int64
	ended chan struct{}
}

// Start shows what, which must be short and kguard's own words, until End. With a total, it also counts the steps.
func Start(what string, total int) *Progress {
	p := new(Progress)
	if takesEscapes(os.Stderr) {
		p.ended = make(chan struct{})
		go p.show(os.Stderr, what, total, process.InForeground)
	}
	return p
}

// Step counts one.
func (p *Progress) Step() { p.done.Add(1) }

// End returns once the line is gone.
func (p *Progress) End() {
	if p.ended != nil {
		p.ended <- struct{}{}
		<-p.ended
	}
}

func (p *Progress) show(out io.Writer, what string, total int, watched func() bool) {
	defer close(p.ended)
	began, shown := time.Now(), false
	for wait := quiet; ; wait = redraw {
		select {
		case <-p.ended:
			if shown {
				fmt.Fprint(out, clearLine)
			}
			return
		case <-time.After(wait):
		}
		count := fmt.Sprintf("%.0f s", time.Since(began).Seconds())
		if total > 0 {
			count = fmt.Sprintf("%d of %d", p.done.Load(), total)
		}
		if watched() { // a job in the background would write over the prompt
			fmt.Fprintf(out, "%skguard: %s (%s)", clearLine, what, count)
			shown = true
		}
	}
}
