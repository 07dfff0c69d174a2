package plugin

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/process"
	"kguard/internal/refusal"
	"kguard/internal/store"
	"kguard/internal/terminal"
	"kguard/internal/terraform"
	"kguard/internal/token"
)

const (
	exitError = 1
	exitUsage = 2
)

func (c *call) refuse(r refusal.Refusal) int {
	if os.Getenv(terraform.PreflightDir) != "" {
		evidence.LeaveRefusal(r)
		return r.Reason.ExitCode() // the gate shows it, and a preflight has no state to lose
	}
	// kubectl asks five times for one command. Any other client's repeat may be a command of its own.
	if c.record(r, false) && c.caller.Provider == nil && c.caller.Client.Name() == "kubectl" {
		return r.Reason.ExitCode()
	}
	return c.deliver(terminal.Refusal(c.screen(), r, false), r.Reason.ExitCode(), c.mayStop())
}

func (c *call) fail(err error, code int) int {
	c.recordFailure(err)
	return c.deliver(errorText(err), code, c.mayStop())
}

// recordFailure keeps for explain what a provider may not show, and returns the record.
func (c *call) recordFailure(err error, remedies ...refusal.Remedy) refusal.Refusal {
	r := refusal.Refusal{Reason: refusal.NoToken, Summary: err.Error(), Remedies: remedies}
	if c.caller.Provider != nil {
		c.record(r, false)
	}
	return r
}

// commandFailed passes on the failure of the user's own command.
func (c *call) commandFailed(err error) int {
	// With nowhere to record passes, this may be a renewal in mid-install, which
	// Helm retries. A refusal is different: it would have come at the start.
	stop := c.mayStop() && c.store.CanRecordPasses(c.caller.Provider.ID())
	failure, ok := errors.AsType[*process.Failure](err)
	if !ok {
		c.recordFailure(err)
		return c.deliver(errorText(err), exitError, stop)
	}
	// What the command said went to the provider, and is not kept since it could hold a secret.
	r := c.recordFailure(err, refusal.Remedy{Purpose: "to see why", Advice: "run kubectl version with the same context, or the token command itself"})
	switch text := errorText(err) + r.Details(); {
	case stop:
		return c.deliver(text, failure.Code, true)
	case c.isHelm():
		c.tellRun(text)
	}
	return failure.Code
}

// warn says what enforce mode would have done.
func (c *call) warn(r *refusal.Refusal, err error) {
	var text string
	switch {
	case err != nil:
		// Those who try kguard out read explain to learn what enforce will do.
		text = errorText(err)
		if c.record(refusal.Refusal{Reason: refusal.UnknownTarget, Summary: err.Error()}, true) {
			return
		}
	case r == nil || c.record(*r, true):
		return
	default:
		text = terminal.Refusal(c.screen(), *r, true)
	}
	c.tell(text)
}

// screen is where a refusal is shown as it is. What a provider gets is quoted in Terraform's own error.
func (c *call) screen() *os.File {
	if c.caller.Provider != nil {
		return nil
	}
	return os.Stderr
}

// tell gets text to the user although the call goes on.
func (c *call) tell(text string) {
	if c.caller.Provider != nil {
		c.tellRun(text)
	} else {
		fmt.Fprint(os.Stderr, text)
	}
}

// record keeps a refusal for explain, and reports whether the client has just had it.
func (c *call) record(r refusal.Refusal, issued bool) (repeat bool) {
	client := c.caller.Client
	repeat, _ = c.store.AddRefusal(store.Refusal{
		Refusal: r, Time: time.Now().UTC(), Issued: issued, Client: client.Name(), ClientID: client.ID(),
	})
	return repeat
}

func errorText(err error) string { return "kguard: " + escape.Line(err.Error()) + "\n" }

func (c *call) isHelm() bool { return c.caller.Provider != nil && c.caller.Provider.Type == "helm" }

// mayStop reports whether the caller is a Helm provider that has had no token.
// That provider takes a credential failure for "release gone" and drops the
// release from state, so it must never see one before it has read the release.
func (c *call) mayStop() bool { return c.isHelm() && len(c.passes) == 0 }

// stopIfInterrupted has a signal stop the provider before it ends this process,
// since to Helm a plugin that dies is a credential failure like any other.
func (c *call) stopIfInterrupted() (release func()) {
	signals, released := process.CatchSignals(), make(chan struct{})
	go func() {
		select {
		case sig := <-signals:
			c.caller.Provider.Stop()
			signals.Release()
			process.Raise(sig)
		case <-released:
			signals.Release()
		}
	}()
	return func() { close(released) }
}

// deliver ends the call with no token, and gets text to where the user reads.
func (c *call) deliver(text string, code int, stop bool) int {
	switch {
	case c.caller.Provider == nil:
		fmt.Fprint(os.Stderr, text)
		return code
	case stop:
		c.tellRun(text + "  the Helm provider is stopped so that its releases stay in state; Terraform reports that as a plugin error\n")
		c.caller.Provider.Stop()
		return code
	case c.isHelm():
		// It may swallow the error below.
		c.tellRun(text)
	}
	// Terraform hides a plugin's stderr. But client-go quotes a version that it
	// does not know, and Terraform shows that error against the right resource.
	// Only a version with two slashes or more is quoted with its line breaks.
	if server := c.request.Target.Locator(); server != "" {
		text += "  (no token was given for " + escape.Line(server) + ")\n"
	}
	version := "\n\n" + text
	if strings.Count(text, "/") < 2 {
		version = strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(text), "\n", "; ")), " ")
	}
	reply, _ := token.NewReply(nil, version) // any text encodes
	if _, err := os.Stdout.Write(reply); err != nil {
		return code
	}
	return 0
}

// tellRun writes to the run's own stderr, or else to the terminal.
func (c *call) tellRun(text string) {
	var out *os.File
	if c.caller.Run != nil {
		out, _ = c.caller.Run.Stderr()
	}
	if out == nil {
		var err error
		if out, err = os.OpenFile("/dev/tty", os.O_WRONLY|syscall.O_NONBLOCK, 0); err != nil {
			return
		}
	}
	defer out.Close()
	_ = out.SetWriteDeadline(time.Now().Add(time.Second)) // a full pipe must not hold up the call
	fmt.Fprint(out, text)
}
