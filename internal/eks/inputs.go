package eks

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

// Inputs are all of AWS's own settings that can change who a Signer is.
type Inputs struct {
	Env map[string]string
	// Files are the contents of those that hold credentials or say where they come from.
	Files map[string][]byte
	// Logins are the stamps of the sessions of `aws sso login` and `aws login`.
	Logins []string
	// Delegated is set if another program hands out the keys, and so may go by anything at all.
	Delegated bool

	// Stamps show a file that was changed and changed back.
	Stamps []string `json:"-"`
}

// Inputs reads them as they are at this moment. Env must be the whole environment.
func (as Signer) Inputs() Inputs {
	in := Inputs{Env: map[string]string{}, Files: map[string][]byte{}}
	// The signer may make sense of files that kguard cannot, and find a process in them.
	files, err := readAWSFiles(as.Env, in.add)
	in.Delegated = err != nil || inContainer(as.Env)
	paths := []string{awsPath(as.Env, "BOTO_CONFIG", "~/.boto"), "/etc/boto.cfg"}
	profile := cmp.Or(as.Profile, as.Env.Get("AWS_PROFILE"), as.Env.Get("AWS_DEFAULT_PROFILE"), "default")
	for _, name := range files.chain(profile) {
		p, _ := files.profile(name)
		in.Delegated = in.Delegated || p.has("credential_process")
		if p.has("sso_role_name", "sso_account_id") {
			// A role's kept keys can be from an earlier login, and so another person's.
			paths = append(paths, keptAt(as.Env, p))
		}
	}
	for _, file := range []map[string]section{files.config, files.credentials} {
		for _, profile := range file {
			if token := profile["web_identity_token_file"]; token != "" {
				paths = append(paths, underHome(as.Env, token))
			}
		}
	}
	for _, variable := range as.Env {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") || name == "HOME" || name == "BOTO_CONFIG" {
			in.Env[name] = value
			if strings.HasSuffix(name, "_FILE") {
				paths = append(paths, awsPath(as.Env, name, ""))
			}
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		_, _ = in.add(path) // one that cannot be read gives the signer nothing either
	}
	for _, dir := range []string{underHome(as.Env, "~/.aws/sso/cache"), loginCache(as.Env)} {
		sessions, _ := os.ReadDir(dir)
		for _, session := range sessions {
			in.Logins = append(in.Logins, safefile.Stamp(filepath.Join(dir, session.Name())))
		}
	}
	return in
}

func inContainer(env process.Env) bool {
	return cmp.Or(env.Get("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), env.Get("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != ""
}

func loginCache(env process.Env) string {
	return awsPath(env, "AWS_LOGIN_CACHE_DIRECTORY", "~/.aws/login/cache")
}

// add makes a file one of the inputs, and returns its contents. A pipe has one
// reader, which must be the signer, so it counts by its stamp and reads as empty.
func (in *Inputs) add(path string) ([]byte, error) {
	if data, added := in.Files[path]; added {
		return data, nil
	}
	info, err := os.Stat(path)
	if err != nil || path == os.DevNull {
		in.Stamps = append(in.Stamps, "")
		return nil, err
	}
	stamp := safefile.Stamp(path)
	in.Stamps = append(in.Stamps, stamp)
	if !info.Mode().IsRegular() {
		in.Files[path+" "+stamp] = nil
		return nil, nil
	}
	in.Files[path], err = os.ReadFile(path)
	return in.Files[path], err
}
