package eks

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/internal/store/safefile"
)

// KeysEnd returns when the keys that signed a token end, or the zero time
// if nothing here says. Env must be the whole environment.
func (as Signer) KeysEnd(token string) (end time.Time) {
	ends := []string{as.Env.Get("AWS_CREDENTIAL_EXPIRATION"), as.Env.Get("AWS_SESSION_EXPIRATION")}
	if id := temporaryKey(token); id != "" {
		ends = slices.Concat(ends, as.endsInProfiles(id), endsInCache(underHome(as.Env, cliCache), id), endsInCache(loginCache(as.Env), id))
	}
	for _, text := range ends {
		if t, ok := parseExpiry(text); ok && (end.IsZero() || t.Before(end)) {
			end = t
		}
	}
	return end
}

// temporaryKey returns the ID of the access key that signed a token, or "" if that is one which does not end.
func temporaryKey(token string) string {
	address, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, tokenPrefix))
	if err != nil {
		return ""
	}
	u, err := url.Parse(string(address))
	if err != nil || !u.Query().Has("X-Amz-Security-Token") {
		return ""
	}
	id, _, _ := strings.Cut(u.Query().Get("X-Amz-Credential"), "/")
	return id
}

// endsInProfiles returns what login tools have noted beside a key in the credentials file.
func (as Signer) endsInProfiles(id string) (ends []string) {
	in := Inputs{Files: map[string][]byte{}}
	files, _ := readAWSFiles(as.Env, in.add) // one that cannot be read says nothing
	for _, p := range files.credentials {
		if p["aws_access_key_id"] != id {
			continue
		}
		ends = append(ends, p["x_security_token_expires"], p["aws_expiration"], p["expiration"])
		// A time with no zone could be local, but that of aws-mfa, which writes this key, is in UTC.
		if p.has("assumed_role") {
			ends = append(ends, p["expiration"]+"Z")
		}
	}
	return ends
}

// endsInCache returns the ends of a key in one of the CLI's caches: that of roles, or that of `aws login`.
func endsInCache(dir, id string) (ends []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var file struct {
			Credentials struct{ AccessKeyID, Expiration string }
			AccessToken struct{ AccessKeyID, ExpiresAt string }
		}
		data, err := safefile.ReadFile(filepath.Join(dir, entry.Name()), 1<<20)
		switch {
		case err != nil || json.Unmarshal(data, &file) != nil:
		case file.Credentials.AccessKeyID == id:
			ends = append(ends, file.Credentials.Expiration)
		case file.AccessToken.AccessKeyID == id:
			ends = append(ends, file.AccessToken.ExpiresAt)
		}
	}
	return ends
}
