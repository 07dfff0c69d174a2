package token

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/safefile"
)

// key is all that can change who signs, or what the reply is.
type key struct {
	Argv                           []string
	Cluster, Region, Profile, Role string
	// Program is the stamp of the command.
	Program    string
	APIVersion string
	Env        map[string]string
	// Dir counts only where a program of the user's own has a say.
	Dir string
	// Files are the contents of those that hold credentials or say where they come from.
	Files map[string][]byte
	// Logins are the stamps of the sessions of `aws sso login` and `aws login`.
	Logins []string

	// stamps are no part of the key. They show a file that was changed and changed back.
	stamps []string
}

func (c Command) key(apiVersion string) key {
	k := key{
		Argv: c.Argv, Cluster: c.Cluster, Region: c.Region, Profile: c.Profile, Role: c.Role,
		Program: safefile.ProgramStamp(), APIVersion: apiVersion, Env: map[string]string{}, Files: map[string][]byte{},
	}
	profiles := c.profiles(&k)
	// A credential_process or a wrapper may go by any variable, or by where it is run.
	open := slices.ContainsFunc(profiles, func(p section) bool { return p.has("credential_process") })
	if !c.Native {
		path, _ := exec.LookPath(c.Argv[0])
		k.Program, open = safefile.Stamp(path), open || MayBeWrapper(c.Argv[0])
	}
	if open {
		k.Dir, _ = os.Getwd()
	}
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		aws := strings.HasPrefix(name, "AWS_") || name == "HOME" || name == "BOTO_CONFIG"
		if aws || open && !isIncidental(name) {
			k.Env[name] = value
		}
		if aws && strings.HasSuffix(name, "_FILE") {
			k.add(awsPath(c.Env, name, ""))
		}
	}
	k.add(awsPath(c.Env, "BOTO_CONFIG", "~/.boto"), "/etc/boto.cfg")
	for _, dir := range []string{underHome(c.Env, "~/.aws/sso/cache"), awsPath(c.Env, "AWS_LOGIN_CACHE_DIRECTORY", "~/.aws/login/cache")} {
		sessions, _ := os.ReadDir(dir)
		for _, session := range sessions {
			k.Logins = append(k.Logins, safefile.Stamp(filepath.Join(dir, session.Name())))
		}
	}
	return k
}

// profiles adds the AWS files and their token files to k. It returns the profile
// in use, and those that it takes its keys from.
func (c Command) profiles(k *key) (chain []section) {
	if !k.add(awsPath(c.Env, "AWS_CONFIG_FILE", "~/.aws/config"), awsPath(c.Env, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")) {
		return nil
	}
	files, _ := readAWSFiles(c.Env) // the signer will say what is wrong with them
	for _, file := range []map[string]section{files.config, files.credentials} {
		for _, name := range slices.Sorted(maps.Keys(file)) {
			if token := file[name]["web_identity_token_file"]; token != "" {
				k.add(underHome(c.Env, token))
			}
		}
	}
	names := []string{cmp.Or(c.Profile, c.Env.Get("AWS_PROFILE"), c.Env.Get("AWS_DEFAULT_PROFILE"), "default")}
	for i := 0; i < len(names); i++ {
		p, _ := files.profile(names[i])
		if chain = append(chain, p); p.has("source_profile") && !slices.Contains(names, p["source_profile"]) {
			names = append(names, p["source_profile"])
		}
	}
	return chain
}

// add puts files in the key, and reports whether each can be read again. A pipe
// has one reader, which must be the signer.
func (k *key) add(paths ...string) (rereadable bool) {
	rereadable = true
	for _, path := range paths {
		k.stamps = append(k.stamps, safefile.Stamp(path))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			k.Files[path], _ = os.ReadFile(path)
		} else if err == nil && path != os.DevNull {
			k.Files[path], rereadable = []byte(safefile.Stamp(path)), false
		}
	}
	return rereadable
}

// isIncidental reports whether a variable says how kguard came to be called, and not who signs.
func isIncidental(name string) bool {
	return slices.Contains([]string{"_", "SHLVL", "PWD", "OLDPWD", "KUBERNETES_EXEC_INFO", "TF_PLUGIN_MAGIC_COOKIE"}, name) ||
		strings.HasPrefix(name, "KGUARD_") || strings.HasPrefix(name, "PLUGIN_")
}
