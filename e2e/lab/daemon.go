package lab

import (
	"context"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Daemon is a running kguard daemon.
type Daemon struct {
	*Process

	// Stop sends SIGTERM, and asserts a clean end. The end of the test calls it too.
	Stop func()
}

// Daemon starts kguard daemon, with these variables beside the scenario's, and
// returns once it has started.
func (s *Scenario) Daemon(variables ...string) *Daemon {
	s.t.Helper()
	// Not the test's context, which ends before the daemon can be asked to stop.
	ctx, kill := context.WithCancel(context.Background())
	s.t.Cleanup(kill)
	d := &Daemon{Process: s.launch(ctx, s.home, append(variables, "kguard", "daemon"))}
	d.Stop = sync.OnceFunc(func() {
		defer time.AfterFunc(patience, kill).Stop()
		_ = d.cmd.Process.Signal(syscall.SIGTERM) // if it has died already, the result says how
		if r := d.Wait(); r.err != nil || d.Logged("stopped") != 1 {
			s.t.Errorf("the daemon did not stop cleanly: %s", d.cmd.ProcessState)
		}
	})
	s.t.Cleanup(d.Stop)
	d.AwaitLog("started")
	return d
}

// Logged counts the lines of the log that have this message and all the details.
func (d *Daemon) Logged(message string, details ...string) int {
	if strings.Contains(message, " ") {
		message = `"` + message + `"`
	}
	count := 0
	for line := range strings.Lines(d.output.String()) {
		matches := strings.Contains(" "+oneLine(line)+" ", " msg="+message+" ")
		for _, detail := range details {
			matches = matches && strings.Contains(line, detail)
		}
		if matches {
			count++
		}
	}
	return count
}

// AwaitLog waits for a line that has this message and all the details.
func (d *Daemon) AwaitLog(message string, details ...string) {
	d.s.t.Helper()
	d.Until("it logged "+message+" "+strings.Join(details, " "), func() bool { return d.Logged(message, details...) > 0 })
}

// HasLogged asserts how often the message is in the log.
func (d *Daemon) HasLogged(times int, message string) {
	d.s.t.Helper()
	if got := d.Logged(message); got != times {
		d.s.t.Fatalf("the daemon logged %q %d times, want %d", message, got, times)
	}
}

// AwaitGuarded waits until every exec user is guarded.
func (d *Daemon) AwaitGuarded() {
	d.s.t.Helper()
	d.Until("every exec user was guarded", func() bool { return d.s.Kubeconfig().Guarded() })
}

// AwaitPruned waits until the cluster's context has left the kubeconfig.
func (d *Daemon) AwaitPruned(c *Cluster) {
	d.s.t.Helper()
	d.Until(c.Name+" was pruned", func() bool { return !d.s.Kubeconfig().Has(c.Name) })
}
