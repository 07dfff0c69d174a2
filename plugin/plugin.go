// Package plugin owns the exec credential protocol. It reads a client's request,
// has it judged, and answers with the user's own credential or with a refusal.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/store"
	"kguard/internal/terraform"
	"kguard/internal/token"
	"kguard/internal/token/issuer"
	"kguard/internal/verdict"
)

// Options are the arguments of `kguard token`.
type Options struct {
	// Command is the user's own token command.
	Command []string
	// ClusterName, in its place, is the EKS cluster that kguard signs for itself.
	// Region, Profile and RoleARN are as for `aws eks get-token`.
	ClusterName, Region, Profile, RoleARN string
	// SecretUser, in place of those, is the kubeconfig user whose token or certificate is handed out.
	// Kubeconfig is the file in which it is sought first.
	SecretUser, Kubeconfig string
	// Server is the target, for a client that does not say what that is.
	Server string
	// Pruned, in place of all those, names the pruned context that the caller's stands in for. It is always refused.
	Pruned string
	// Usage is a fault in the arguments. It is reported as any other failure
	// is, since under Terraform no failure may simply be printed.
	Usage error
}

// Run answers the request of this process's parent, and returns the exit code.
func Run(ctx context.Context, opts Options) int {
	c := &call{
		store:  store.Open(),
		caller: caller.Find(os.Getppid(), os.Getenv(execInfo) != ""),
	}
	if c.caller.Provider != nil {
		// Without the record every request is a first one.
		c.passes, _ = c.store.Passes(c.caller.Provider.ID())
	}
	if c.mayStop() {
		defer c.stopIfInterrupted()()
	}
	if opts.Usage != nil {
		return c.fail(opts.Usage, exitUsage)
	}
	if opts.Pruned != "" {
		return c.refuse(refusal.Pruned(opts.Pruned))
	}
	settings, err := config.Load()
	if err != nil {
		return c.fail(fmt.Errorf("%w (KGUARD_MODE=off gets past this)", err), exitError)
	}
	command := opts.command()
	c.request, err = readRequest(opts.Server, command)
	c.attempt = &token.Attempt{
		Command: command, APIVersion: c.request.apiVersion, Cache: settings.TokenCache, Client: c.asker(),
		Secret: func() (issuer.Credential, error) {
			return kubeconfig.FindSecret(opts.SecretUser, c.kubeconfigs(opts.Kubeconfig))
		},
	}

	// A provider that has passed may be halfway through an install.
	if settings.Mode == config.Off || cluster.Has(c.passes, c.request.Target) {
		return c.answer(ctx)
	}
	var v verdict.Verdict
	if err == nil {
		v, err = c.judge(ctx, settings)
	}
	switch {
	case c.attempt.Failed():
		// The command's own failure is the cause, whatever it left unproved.
	case settings.Mode == config.Warn:
		c.warn(v.Refusal, err)
	case err != nil:
		return c.fail(err, exitError)
	case v.Refusal != nil && !c.confirmed(ctx, v.Refusal):
		return c.refuse(*v.Refusal)
	}
	return c.answer(ctx)
}

func (opts Options) command() issuer.Command {
	switch {
	case opts.SecretUser != "":
		return issuer.Command{Holder: opts.SecretUser, Env: os.Environ()}
	case len(opts.Command) == 0:
		return issuer.Native(opts.ClusterName, opts.Region, opts.Profile, opts.RoleARN, os.Environ())
	}
	return issuer.Read(opts.Command, os.Environ())
}

// call is one run of the plugin.
type call struct {
	store   store.Store
	caller  caller.Caller
	request request
	// passes are the targets that the calling provider has had tokens for.
	passes []cluster.Cluster

	// attempt runs the user's command, once. The rules may need its credential as
	// evidence, but only answer hands it to the client.
	attempt *token.Attempt
}

// asker is the process that keeps the token, even with a wrapper between it and kguard.
func (c *call) asker() string {
	if c.caller.Provider != nil {
		return c.caller.Provider.ID()
	}
	return c.caller.Client.ID()
}

// kubeconfigs returns the files that the client may have read, since the one that an entry names may have been copied or moved.
func (c *call) kubeconfigs(named string) []string {
	paths := slices.Concat([]string{c.caller.Kubeconfig()}, kubeconfig.Paths(""), []string{named}, kubeconfig.ProviderPaths())
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return path == "" || err == nil && !info.Mode().IsRegular() // a pipe was the client's to read
	})
}

func (c *call) judge(ctx context.Context, settings config.Settings) (verdict.Verdict, error) {
	c.request.access.Attempt = c.attempt
	ev := evidence.OfRequest(ctx, evidence.Setup{Settings: settings, Store: c.store}, c.caller, &c.request.access)
	// A provider that names no cluster has its own exec block, of which no kubeconfig knows.
	if !c.request.Target.Known() && c.caller.Provider == nil {
		if context, ok := ev.Kubeconfigs.Running(c.attempt.Command); ok {
			c.request.aim(context.Cluster, context.ProxyURL)
		}
	}
	req, secret := c.request.Request, os.Getenv(terraform.Pulling)
	preflight := os.Getenv(terraform.PreflightDir) != ""
	switch {
	case secret != "" && !preflight:
		return verdict.Verdict{}, checkPull(ctx, ev, req.Target, secret)
	case c.caller.ForBackend:
		req.Kind = route.Backend
	case c.caller.Provider != nil:
		req.Kind = c.caller.Provider.Type
	}
	v, err := ev.Request(req)
	if err != nil || preflight { // the gate keeps what a preflight shows
		return v, err
	}
	if c.caller.Hidden && v.Line == verdict.Unchecked && v.Refusal == nil {
		c.tell("kguard: warning: this script may not look at the run that started it, so its cluster is not checked; give it KGUARD_CLUSTER\n")
	}
	err = ev.Record(v.Remember, v.Forget)
	if err != nil && v.Line == verdict.FirstUse && v.Refusal == nil {
		c.tell("kguard: warning: " + escape.Line(evidence.Unrecorded(err)) + "\n")
	}
	return v, nil
}

// checkPull stands in for the rules under kguard's own state pull. A kubernetes
// backend creates an empty state wherever it finds none, so it gets a token only
// for a cluster that has the state's Secret.
func checkPull(ctx context.Context, ev *evidence.Evidence, target cluster.Cluster, secret string) error {
	if !strings.HasPrefix(secret, "/") {
		return nil
	}
	api, err := ev.API(target)
	if err != nil {
		return err
	}
	uid, err := api.UID(ctx, secret)
	if err == nil && uid == "" {
		return errors.New("this cluster does not hold the state")
	}
	return err
}

func (c *call) answer(ctx context.Context) int {
	reply, err := c.attempt.Reply(ctx)
	if err == nil && c.isHelm() {
		_, err = c.attempt.Credential(ctx)
	}
	if err != nil {
		return c.commandFailed(err)
	}
	if c.caller.Provider != nil {
		_ = c.store.AddPass(c.caller.Provider.ID(), c.request.Target) // a record never blocks a token
	}
	if _, err := os.Stdout.Write(reply); err != nil {
		return exitError
	}
	return 0
}
