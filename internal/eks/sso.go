package eks

import (
	"context"
	"crypto/sha1"
	"encoding/json"
	"fmt"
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

// sharedWithCLI puts the CLI's cache in front of the SDK's provider for an SSO profile.
func (s setup) sharedWithCLI(sso aws.CredentialsProvider) aws.CredentialsProviderFunc {
	path := keptAt(s.env, s.settings)
	return func(ctx context.Context) (aws.Credentials, error) {
		if keys, ok := readKept(path); ok {
			return keys, nil
		}
		keys, err := sso.Retrieve(ctx)
		if err == nil && s.asking == nil { // a question writes nothing
			keep(path, keys)
		}
		return keys, err
	}
}

// keptAt returns the CLI's file for a profile's role, which is named by a hash of JSON as Python writes it.
func keptAt(env process.Env, profile section) string {
	field, login := "startUrl", profile["sso_start_url"]
	if profile.has("sso_session") {
		field, login = "sessionName", profile["sso_session"]
	}
	name := fmt.Appendf(nil, `{"accountId":%s,"roleName":%s,%q:%s}`,
		asciiJSON(profile["sso_account_id"]), asciiJSON(profile["sso_role_name"]), field, asciiJSON(login))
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

// readKept returns the keys in a file of the cache, if they are good.
func readKept(path string) (aws.Credentials, bool) {
	var file keptKeys
	data, err := safefile.ReadFile(path, 1<<20)
	if err != nil || json.Unmarshal(data, &file) != nil {
		return aws.Credentials{}, false
	}
	c := file.Credentials
	end, _ := parseExpiry(c.Expiration)
	keys := aws.Credentials{AccessKeyID: c.AccessKeyID, SecretAccessKey: c.SecretAccessKey, SessionToken: c.SessionToken, CanExpire: true, Expires: end}
	return keys, keys.HasKeys() && time.Until(end) >= keptMargin
}

func keep(path string, keys aws.Credentials) {
	file := keptKeys{ProviderType: "sso"}
	c := &file.Credentials
	c.AccessKeyID, c.SecretAccessKey, c.SessionToken = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
	c.Expiration, c.AccountID = keys.Expires.UTC().Format(time.RFC3339), keys.AccountID
	data, _ := json.Marshal(file)         // it is plain data
	_ = safefile.WritePrivate(path, data) // a read-only home still gets its token
}
