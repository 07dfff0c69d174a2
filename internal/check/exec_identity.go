package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/route"
	"kguard/internal/terraform"
	"kguard/internal/token/issuer"
)

func execIdentity(r *subject) (findings []Finding, notRun string) {
	config := r.ev.Survey().Config
	for _, c := range r.connections {
		in := signInBehind(config, c.Address)
		if in == nil || r.route(c).Credential == route.Token || !signsAsAnyone(c) {
			continue
		}
		has, option, value := "role", "--role-arn", in.Role
		if !in.Role.Set {
			has, option, value = "profile", "--profile", in.Profile
		}
		if !value.Set || value.Text() == "" || value.Text() == "default" {
			continue // one that is not known may be null
		}
		findings = append(findings, Finding{
			Note:  true,
			at:    atSetting(c.Provider, c.Value(c.Path("exec", "args")...)),
			Cause: fmt.Sprintf("%s has a %s that the exec of %s lacks, so that signs as whoever runs it", in.Provider, has, c.Address),
			Error: "Unauthorized, unless the cluster lets that identity in too",
			Fix:   fmt.Sprintf("add %q, %q to its args", option, value.Text()),
		})
	}
	return findings, ""
}

// signInBehind returns the aws provider of the cluster that a provider takes its host from, or nil.
func signInBehind(config route.Config, provider string) *route.SignIn {
	i := slices.IndexFunc(config.Providers, func(p route.Settings) bool { return p.Address == provider })
	if i < 0 || config.Providers[i].Host.From == nil {
		return nil
	}
	for _, d := range config.Clusters {
		if d.Address == config.Providers[i].Host.From.Address {
			return d.SignIn
		}
	}
	return nil
}

// signsAsAnyone reports whether an exec block certainly signs an EKS token with no role, profile or variables of its own.
func signsAsAnyone(c terraform.Connection) bool {
	words := append([]string{c.Value(c.Path("exec", "command")...).Text()}, c.Value(c.Path("exec", "args")...).Elements()...)
	if i := slices.Index(words, "--"); i >= 0 && issuer.IsKguard(words[0]) {
		words = words[i+1:]
	}
	if !slices.Contains(words, "--cluster-name") || filepath.Base(words[0]) != "aws" && !issuer.IsKguard(words[0]) || c.Value(c.Path("exec", "env")...).Set {
		return false
	}
	for i, word := range words[1:] {
		unknown := word == "" && !slices.Contains([]string{"--cluster-name", "--region", "--server"}, words[i])
		if unknown || strings.HasPrefix(word, "--profile") || strings.HasPrefix(word, "--role") {
			return false
		}
	}
	return true
}
