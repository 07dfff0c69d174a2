// Package caller owns who is asking. It finds the client among the processes, the
// run that binds it, and that run's arguments.
package caller

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"kguard/internal/process"
)

// Caller is who asked for a token.
type Caller struct {
	// Client is the process that ran the plugin.
	Client process.Process
	// Provider is set when the client is a provider, whose stderr no one sees.
	Provider *Provider
	// Run is set when the client is bound to a run.
	Run *Run
	// Err says why a run that must be there cannot be made out.
	Err error
	// Hidden is set, in place of both, for a script that may not look at its run, as under sudo -u.
	Hidden bool
	// ForBackend is set when Terraform itself asks, to reach a kubernetes backend.
	ForBackend bool
}

// Provider is a provider's process.
type Provider struct {
	process.Process
	// Type is its name in a configuration, such as "helm".
	Type string
}

// Find walks up from the process client. A real client always says what it
// asks for; asked is false when kguard was run as a plain command.
func Find(client int, asked bool) Caller {
	var c Caller
	var ancestors []process.Process
	for pid := client; pid > 0; {
		p, err := process.Find(pid)
		if err != nil {
			break // /proc may hide other users' processes
		}
		if pid == client {
			c.Client = p
		}
		if kind, ok := providerType(p.Name()); ok {
			// These providers start nothing but credential plugins, so a wrapper
			// between them and kguard does not make them any less the client.
			if pid == client && asked || kind == "helm" || kind == "kubernetes" || kind == "kubectl" {
				c.Provider = &Provider{Process: p, Type: kind}
			}
			c.bind(parentRun(p, withSelf(ancestors...)))
			return c
		}
		if isRun(p) {
			c.bind(newRun(p, withSelf(ancestors...)))
			// Only a run that reads or writes its state's objects has the backend that its directory records.
			c.ForBackend = pid == client && asked
			if c.ForBackend && (c.Run == nil || !c.Run.UsesProviders()) {
				c.Run, c.Err, c.Hidden = nil, nil, false
			}
			return c
		}
		ancestors, pid = append(ancestors, p), p.Parent
	}
	if run, found := runThatLeft(ancestors); found {
		// It may have ended this instant, and then binds nothing.
		c.Run, _ = newRun(run, withSelf(ancestors...))
	}
	return c
}

// Kubeconfig returns the file that the client was given on its command line, if any.
func (c Caller) Kubeconfig() (path string) {
	for i, arg := range c.Client.Args {
		if value, ok := strings.CutPrefix(arg, "--kubeconfig="); ok {
			path = value
		} else if arg == "--kubeconfig" && i+1 < len(c.Client.Args) {
			path = c.Client.Args[i+1]
		}
	}
	return path
}

func (c *Caller) bind(run *Run, err error) {
	if c.Provider == nil && errors.Is(err, fs.ErrPermission) {
		c.Hidden = true
		return
	}
	c.Run, c.Err = run, err
}

func providerType(name string) (string, bool) {
	rest, ok := strings.CutPrefix(name, "terraform-provider-")
	kind, _, _ := strings.Cut(rest, "_")
	return kind, ok
}

func parentRun(provider process.Process, heirs []process.Process) (*Run, error) {
	parent, err := process.Find(provider.Parent)
	// PID 1 is the run itself in a container, and otherwise adopts orphans.
	if err != nil || parent.PID == 1 && !isRun(parent) {
		return nil, fmt.Errorf("the run that started %s cannot be found", provider.Name())
	}
	return newRun(parent, append(heirs, provider))
}
