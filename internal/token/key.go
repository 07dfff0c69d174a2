package token

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"kguard/internal/eks"
	"kguard/internal/safefile"
)

// key is all that can change who signs, or what the reply is.
type key struct {
	Argv                           []string
	Cluster, Region, Profile, Role string
	// Program is the stamp of the command.
	Program    string
	APIVersion string
	AWS        eks.Inputs
	// Dir and Env count only where a program that kguard does not know has a say.
	Dir string
	Env map[string]string
}

func (c Command) key(apiVersion string) key {
	k := key{
		Argv: c.Argv, Cluster: c.Cluster, Region: c.Region, Profile: c.Profile, Role: c.Role,
		APIVersion: apiVersion, AWS: c.Signer().Inputs(),
	}
	open := k.AWS.Delegated
	if c.Native {
		k.Program = safefile.ProgramStamp()
	} else {
		path, _ := exec.LookPath(c.Argv[0]) // running it will report that it is missing
		k.Program, open = safefile.Stamp(path), open || !isKnownSigner(path)
	}
	if !open {
		return k
	}
	k.Dir, _ = os.Getwd()
	k.Env = map[string]string{}
	for _, variable := range c.Env {
		if name, value, _ := strings.Cut(variable, "="); !isIncidental(name) {
			k.Env[name] = value
		}
	}
	return k
}

// isIncidental reports whether a variable says how kguard came to be called, and not who signs.
func isIncidental(name string) bool {
	return slices.Contains([]string{"_", "SHLVL", "PWD", "OLDPWD", "KUBERNETES_EXEC_INFO", "TF_PLUGIN_MAGIC_COOKIE"}, name) ||
		strings.HasPrefix(name, "KGUARD_") || strings.HasPrefix(name, "PLUGIN_")
}
