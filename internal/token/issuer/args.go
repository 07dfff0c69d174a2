package issuer

import (
	"slices"
	"strings"
)

// shellSigns mark a value that a shell has yet to expand.
const shellSigns = "$`;|&"

// options says where the value of each option of a program goes.
type options map[string]*string

// read stores each option's last value, and returns the words that are no options.
// whole is false if it has passed over an option that it does not know, or that has no value.
func (o options) read(args []string) (words []string, whole bool) {
	whole = true
	for i := 0; i < len(args); i++ {
		name, value, inline := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			words = append(words, args[i])
		case o[name] == nil:
			whole = false
		default:
			if !inline && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
				value = args[i]
			}
			*o[name], whole = value, whole && value != "" && !strings.HasPrefix(value, "-")
		}
	}
	return words, whole
}

// glean reads the values that are known before a shell has run.
func (o options) glean(args []string) {
	o.read(args)
	for _, value := range o {
		if strings.ContainsAny(*value, shellSigns) {
			*value = ""
		}
	}
}

// Signing is all that `aws eks get-token` and `kguard token` can both be told.
type Signing struct {
	Cluster, Region, Profile, Role string
}

func (s *Signing) nativeOptions() options {
	return options{"--cluster-name": &s.Cluster, "--region": &s.Region, "--profile": &s.Profile, "--role-arn": &s.Role}
}

func (s *Signing) getTokenOptions() options {
	o := s.nativeOptions()
	o["--role"] = &s.Role
	return o
}

// ReadGetToken reads the AWS CLI's arguments, or says why kguard cannot stand in for them. It never quotes one.
func ReadGetToken(args []string) (s Signing, why string) {
	o, output := s.getTokenOptions(), "json"
	o["--output"] = &output
	words, whole := o.read(args)
	switch {
	case !slices.Contains(args, "get-token"):
		return s, "it does not run aws eks get-token"
	case !whole || !slices.Equal(words, []string{"eks", "get-token"}):
		return s, "it has an argument that only the AWS CLI understands"
	case output != "json":
		return s, "it asks for output that is not JSON"
	case s.Cluster == "":
		return s, "it names no cluster"
	case slices.ContainsFunc([]string{s.Cluster, s.Region, s.Profile, s.Role}, indirect):
		return s, "one of its values comes from a file or looks like a shell's"
	}
	return s, ""
}

// indirect reports whether a value may stand for another: the AWS CLI reads file:// and fileb:// values.
func indirect(value string) bool {
	return strings.Contains(value, "://") || strings.ContainsAny(value, shellSigns)
}

// ReadOwn reads kguard's own arguments, up to any command that it wraps. It fails on any but `token`,
// --server and the flags for signing.
func ReadOwn(args []string) (s Signing, ok bool) {
	o := s.nativeOptions()
	o["--server"] = new(string)
	words, whole := o.read(args)
	return s, whole && slices.Equal(words, []string{"token"})
}

// Flags are the arguments of `kguard token`.
func (s Signing) Flags() []string {
	return slices.Concat(given("--cluster-name", s.Cluster), given("--region", s.Region),
		given("--profile", s.Profile), given("--role-arn", s.Role))
}

// GetTokenArgs are the AWS CLI's arguments, in the order in which it writes them.
func (s Signing) GetTokenArgs() []string {
	return slices.Concat(given("--region", s.Region), []string{"eks", "get-token", "--cluster-name", s.Cluster, "--output", "json"},
		given("--role", s.Role), given("--profile", s.Profile))
}

func given(option, value string) []string {
	if value == "" {
		return nil
	}
	return []string{option, value}
}
