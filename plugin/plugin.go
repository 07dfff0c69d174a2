// Package plugin owns the exec credential protocol. It reads a client's request,
// has it judged, and answers with the user's own credential or with a refusal.
package plugin

import (
	"context"
	"os"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/issuer"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Options are the arguments of `kguard token`.
type Options struct {
	// Command is the user's own token command.
	Command []string
	// Server is the target, for a client that does not say what that is.
	Server string
	// Usage is a fault in the arguments. It is reported as any other failure
	// is, since under Terraform no failure may simply be printed.
	Usage error
}

// Run answers the request of this process's parent, and returns the exit code.
func Run(ctx context.Context, opts Options) int {
	c := call{
		store:  store.Open(),
		caller: terraform.FindCaller(os.Getppid(), os.Getenv(execInfo) != ""),
	}
	if c.caller.Provider != nil {
		// Without the record every request is a first one.
		c.passes, _ = c.store.Passes(c.caller.Provider.ID())
	}
	if opts.Usage != nil {
		return c.fail(opts.Usage, exitUsage)
	}
	settings, err := config.Load()
	if err != nil {
		return c.fail(err, exitError)
	}
	command := issuer.Read(opts.Command, os.Environ())
	req, err := readRequest(opts.Server, command)

	// A provider that has passed may be halfway through an install.
	if settings.Mode != config.Off && !cluster.Has(c.passes, req.Target) {
		var v verdict.Verdict
		if err == nil {
			v, err = verdict.Judge(req.Request, evidence.New(ctx, evidence.Sources{Settings: settings, Store: c.store, Caller: c.caller}))
		}
		switch {
		case settings.Mode == config.Warn:
			c.warn(v.Refusal, err)
		case err != nil:
			return c.fail(err, exitError)
		case v.Refusal != nil:
			return c.refuse(*v.Refusal)
		}
	}
	return c.answer(req, command)
}

// call is one run of the plugin.
type call struct {
	store  store.Store
	caller terraform.Caller
	// passes are the targets that the calling provider has had tokens for.
	passes []cluster.Cluster
}

func (c call) answer(req request, command issuer.Command) int {
	reply, err := command.Run()
	if err == nil && c.isHelm() {
		_, err = issuer.ParseReply(reply, req.apiVersion)
	}
	if err != nil {
		return c.commandFailed(err)
	}
	if c.caller.Provider != nil {
		_ = c.store.AddPass(c.caller.Provider.ID(), req.Target) // a record never blocks a token
	}
	if _, err := os.Stdout.Write(reply); err != nil {
		return exitError
	}
	return 0
}
