// Package issuer owns what can be read from a token command's arguments, and the
// credential that one gives. It runs nothing.
package issuer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"kguard/internal/process"
)

// Command is a user's token command, and what can be read from it.
type Command struct {
	Argv []string
	// Env is what the kubeconfig entry adds to the environment.
	Env process.Env

	// Cluster is the EKS name that it signs for, if it is known to sign for one.
	Cluster               string
	Region, Profile, Role string
	// Holder is the kubeconfig user whose token or certificate kguard hands out, in place of running anything.
	Holder string
	// Behind is the cluster that a login to a shared proxy is for.
	Behind string

	// Native is set when kguard signs the token itself. Direct is set for that, and
	// when the command is the signer, with nothing such as aws-vault in front.
	Native, Direct bool
}

// HolderFlag is followed by the Holder, as the first argument of kguard token.
const HolderFlag = "--secret-user="

// Runs reports whether this process is one that a kubeconfig entry's command would have started.
func (c Command) Runs(entry Command) bool {
	for _, variable := range entry.Env {
		if name, value, _ := strings.Cut(variable, "="); c.Env.Get(name) != value {
			return false
		}
	}
	if c.Holder != "" {
		return c.Holder == entry.Holder
	}
	return slices.Equal(c.Argv, entry.Argv)
}

// Native returns the command by which kguard signs for a cluster itself.
func Native(cluster, region, profile, role string, env process.Env) Command {
	c := Command{Env: env, Cluster: cluster, Region: region, Profile: profile, Role: role, Native: true, Direct: true}
	c.Region = c.region()
	return c
}

func (c Command) region() string {
	return cmp.Or(c.Region, c.Env.Get("AWS_REGION"), c.Env.Get("AWS_DEFAULT_REGION"))
}

// Read makes out what argv signs for. A command that it does not know is no
// error: it is run all the same, and nothing is known of it.
func Read(argv []string, env process.Env) Command {
	c := Command{Argv: argv, Env: env}
	if len(argv) > 2 && argv[1] == "token" {
		if holder, ok := strings.CutPrefix(argv[2], HolderFlag); ok {
			c.Holder = holder
			return c
		}
	}
	words := split(argv)
	for i, word := range words {
		var s Signing
		rest := words[i+1:]
		switch program := filepath.Base(word); {
		case program == "aws" && slices.Contains(rest, "eks") && slices.Contains(rest, "get-token"):
			s.getTokenOptions().glean(rest)
		case program == "aws-iam-authenticator" && slices.Contains(rest, "token"):
			options{"--cluster-id": &s.Cluster, "-i": &s.Cluster, "--region": &s.Region, "--role": &s.Role, "-r": &s.Role}.glean(rest)
		case program == "tsh":
			var kube, teleport string
			options{"--kube-cluster": &kube, "--teleport-cluster": &teleport}.glean(rest)
			c.Behind = strings.TrimSuffix(kube+"@"+teleport, "@")
		case len(rest) > 0 && rest[0] == "token" && !slices.Contains(rest, "--") && strings.Contains(program, "kguard"):
			s.nativeOptions().glean(rest)
			if s.Cluster == "" {
				continue
			}
			c.Native = i == 0
		default:
			continue
		}
		c.Cluster, c.Region, c.Profile, c.Role, c.Direct = s.Cluster, s.Region, s.Profile, s.Role, i == 0
		break
	}
	c.Region = c.region()
	return c
}

// split opens arguments that are whole command lines, as those of `sh -c` and
// granted's `--exec` are.
func split(argv []string) []string {
	var words []string
	for _, arg := range argv {
		inner, err := shellquote.Split(strings.TrimPrefix(arg, "--exec="))
		if err != nil || !slices.ContainsFunc(inner, isSigner) || !slices.ContainsFunc(inner, asksForToken) {
			inner = []string{arg}
		}
		words = append(words, inner...)
	}
	return words
}

func asksForToken(word string) bool {
	return word == "get-token" || word == "token" || word == "credentials"
}

// isSigner tells a command line from a value, such as a profile called "my token".
func isSigner(word string) bool {
	program := filepath.Base(word)
	return program == "aws" || program == "aws-iam-authenticator" || program == "tsh" || strings.Contains(program, "kguard")
}

// IsKguard reports whether a program goes by kguard's own name.
func IsKguard(program string) bool { return strings.EqualFold(filepath.Base(program), "kguard") }
