package token

import (
	"os/exec"

	"kguard/internal/eks"
	"kguard/internal/store/safefile"
)

// key is all that can change who signs, or what the reply is.
type key struct {
	Argv                           []string
	Cluster, Region, Profile, Role string
	// Program is the stamp of the command.
	Program    string
	APIVersion string
	AWS        eks.Inputs
}

func (c Command) key(apiVersion string) key {
	k := key{
		Argv: c.Argv, Cluster: c.Cluster, Region: c.Region, Profile: c.Profile, Role: c.Role,
		APIVersion: apiVersion, AWS: c.Signer().Inputs(),
	}
	if c.Native {
		k.Program = safefile.ProgramStamp()
	} else {
		path, _ := exec.LookPath(c.Argv[0]) // running it will report that it is missing
		k.Program = safefile.Stamp(path)
	}
	return k
}
