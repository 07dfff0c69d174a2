package issuer

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/stamp"
)

// key is all that can change who signs, or what the reply is.
type key struct {
	Argv                           []string
	Cluster, Region, Profile, Role string
	// Program is the stamp of the command.
	Program    string
	APIVersion string
	Env        map[string]string
	// Files are the contents of those that hold credentials or say where they come from.
	Files map[string][]byte
	// Logins are the stamps of the sessions of `aws sso login` and `aws login`.
	Logins []string
}

func (c Command) key(apiVersion string) key {
	k := key{
		Argv: c.Argv, Cluster: c.Cluster, Region: c.Region, Profile: c.Profile, Role: c.Role,
		Program: stamp.Program(), APIVersion: apiVersion, Env: map[string]string{}, Files: map[string][]byte{},
	}
	if !c.Native {
		path, _ := exec.LookPath(c.Argv[0])
		k.Program = stamp.Of(path)
	}
	home := c.Env.Get("HOME")
	read := func(path string) []byte {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(home, rest)
		}
		path = os.Expand(path, c.Env.Get) // as the AWS CLI does
		// A pipe has one reader, which must be the signer.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			k.Files[path], _ = os.ReadFile(path)
		} else if err == nil && path != os.DevNull {
			k.Files[path] = []byte(stamp.Of(path))
		}
		return k.Files[path]
	}

	for _, variable := range c.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || name == "HOME" || name == "BOTO_CONFIG" {
			k.Env[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(k.Env)) {
		if strings.HasSuffix(name, "_FILE") || name == "BOTO_CONFIG" {
			read(k.Env[name])
		}
	}
	for _, path := range []string{cmp.Or(k.Env["AWS_CONFIG_FILE"], "~/.aws/config"), cmp.Or(k.Env["AWS_SHARED_CREDENTIALS_FILE"], "~/.aws/credentials")} {
		for line := range strings.Lines(string(read(path))) {
			switch name, value, _ := strings.Cut(line, "="); strings.ToLower(strings.TrimSpace(name)) {
			case "web_identity_token_file":
				read(strings.TrimSpace(value))
			case "credential_process":
				// It is a program like any other, and these choose which.
				k.Env["PATH"] = c.Env.Get("PATH")
			}
		}
	}
	for _, dir := range []string{filepath.Join(home, ".aws/sso/cache"), cmp.Or(k.Env["AWS_LOGIN_CACHE_DIRECTORY"], filepath.Join(home, ".aws/login/cache"))} {
		sessions, _ := os.ReadDir(dir)
		for _, session := range sessions {
			k.Logins = append(k.Logins, stamp.Of(filepath.Join(dir, session.Name())))
		}
	}
	return k
}
