package guard

import (
	"slices"
	"strings"
)

// signing is all that `aws eks get-token` and `kguard token` can both be told.
type signing struct {
	cluster, region, profile, role string
}

// readOptions stores each option's last value, and returns the words that are no options.
// It fails on an option that is not in options, or that has no value.
func readOptions(args []string, options map[string]*string) (words []string, ok bool) {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			words = append(words, args[i])
			continue
		}
		name, value, inline := strings.Cut(args[i], "=")
		if !inline && i+1 < len(args) {
			i++
			value = args[i]
		}
		if options[name] == nil || value == "" || strings.HasPrefix(value, "-") {
			return nil, false
		}
		*options[name] = value
	}
	return words, true
}

func (s *signing) options() map[string]*string {
	return map[string]*string{"--cluster-name": &s.cluster, "--region": &s.region, "--profile": &s.profile, "--role-arn": &s.role}
}

// readGetToken reads the AWS CLI's arguments, or says why kguard cannot stand in for them. It never quotes one.
func readGetToken(args []string) (s signing, why string) {
	output := "json"
	options := s.options()
	options["--role"], options["--output"] = &s.role, &output
	words, ok := readOptions(args, options)
	switch {
	case !slices.Contains(args, "get-token"):
		return s, "it does not run aws eks get-token"
	case !ok || !slices.Equal(words, []string{"eks", "get-token"}):
		return s, "it has an argument that only the AWS CLI understands"
	case output != "json":
		return s, "it asks for output that is not JSON"
	case s.cluster == "":
		return s, "it names no cluster"
	case slices.ContainsFunc([]string{s.cluster, s.region, s.profile, s.role}, indirect):
		return s, "one of its values comes from a file or looks like a shell's"
	}
	return s, ""
}

// indirect reports whether a value may stand for another: the AWS CLI reads file:// and fileb:// values.
func indirect(value string) bool {
	return strings.Contains(value, "://") || strings.ContainsAny(value, "$`;|&")
}

// readNative reads arguments with which kguard signs the token itself.
func readNative(args []string) (s signing, ok bool) {
	options := s.options()
	options["--server"] = new(string)
	words, ok := readOptions(args, options)
	return s, ok && slices.Equal(words, []string{"token"}) && s.cluster != ""
}

// flags are the arguments of `kguard token`.
func (s signing) flags() []string {
	return slices.Concat(given("--cluster-name", s.cluster), given("--region", s.region),
		given("--profile", s.profile), given("--role-arn", s.role))
}

// getTokenArgs are the AWS CLI's arguments, in the order in which it writes them.
func (s signing) getTokenArgs() []string {
	return slices.Concat(given("--region", s.region), []string{"eks", "get-token", "--cluster-name", s.cluster, "--output", "json"},
		given("--role", s.role), given("--profile", s.profile))
}

func given(option, value string) []string {
	if value == "" {
		return nil
	}
	return []string{option, value}
}
