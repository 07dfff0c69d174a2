package token

import (
	"os/exec"

	"kguard/internal/eks"
	"kguard/internal/store/safefile"
	"kguard/internal/token/issuer"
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

func keyOf(c issuer.Command, apiVersion string) key {
	k := key{
		Argv: c.Argv, Cluster: c.Cluster, Region: c.Region, Profile: c.Profile, Role: c.Role,
		APIVersion: apiVersion, AWS: eks.SignerOf(c).Inputs(),
	}
	if c.Native {
		k.Program = safefile.ProgramStamp()
	} else {
		path, _ := exec.LookPath(c.Argv[0]) // running it will report that it is missing
		k.Program = safefile.Stamp(path)
	}
	return k
}
