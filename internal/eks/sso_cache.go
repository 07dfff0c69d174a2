package eks

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/aws/aws-sdk-go-v2/aws"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

// The AWS CLI keeps an SSO role's keys, which outlive the login that got them. kguard shares
// those files, so that both sign as the same person, and `aws sso logout` ends it for both.

const cliCache = "~/.aws/cli/cache"

// keptMargin is how long before their end the CLI stops using kept keys.
const keptMargin = 15 * time.Minute

// keptKeys is a file in the CLI's cache.
type keptKeys struct {
	// ProviderType is what `aws sso logout` goes by.
	ProviderType string
	Credentials  struct {
		AccessKeyID     string `json:"AccessKeyId"`
		SecretAccessKey string
		SessionToken    string
		Expiration      string
		AccountID       string `json:"AccountId"`
	}
}

// keptAt returns the CLI's file for the role, which is named by a hash of JSON as Python writes it.
func (r ssoRole) keptAt(env process.Env) string {
	field, login := "startUrl", r.startURL
	if r.session != "" {
		field, login = "sessionName", r.session
	}
	name := fmt.Appendf(nil, `{"accountId":%s,"roleName":%s,%q:%s}`, asciiJSON(r.account), asciiJSON(r.role), field, asciiJSON(login))
	return underHome(env, fmt.Sprintf("%s/%x.json", cliCache, sha1.Sum(name)))
}

func asciiJSON(text string) string {
	var quoted strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit == '"' || unit == '\\':
			fmt.Fprintf(&quoted, `\%c`, unit)
		case unit < ' ' || unit > '~':
			fmt.Fprintf(&quoted, `\u%04x`, unit)
		default:
			quoted.WriteByte(byte(unit))
		}
	}
	return `"` + quoted.String() + `"`
}

// kept returns the role's keys from the cache, if they are good. login is the file of its SSO login.
func (r ssoRole) kept(env process.Env, login string) (aws.Credentials, bool) {
	path := r.keptAt(env)
	var file keptKeys
	data, err := safefile.ReadFile(path, 1<<20)
	if err != nil || json.Unmarshal(data, &file) != nil {
		return aws.Credentials{}, false
	}
	// For a source_profile the CLI asks with the login, and a later one may be another person's.
	if r.isSource && written(login).After(written(path)) {
		return aws.Credentials{}, false
	}
	c := file.Credentials
	end, _ := parseExpiry(c.Expiration)
	keys := aws.Credentials{AccessKeyID: c.AccessKeyID, SecretAccessKey: c.SecretAccessKey, SessionToken: c.SessionToken, CanExpire: true, Expires: end}
	return keys, keys.HasKeys() && time.Until(end) >= keptMargin
}

func written(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

func (r ssoRole) keep(env process.Env, keys aws.Credentials) {
	file := keptKeys{ProviderType: "sso"}
	c := &file.Credentials
	c.AccessKeyID, c.SecretAccessKey, c.SessionToken = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
	c.Expiration, c.AccountID = keys.Expires.UTC().Format(time.RFC3339), r.account
	data, _ := json.Marshal(file)                  // it is plain data
	_ = safefile.WritePrivate(r.keptAt(env), data) // a read-only home still gets its token
}
