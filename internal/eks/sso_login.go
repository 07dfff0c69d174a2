package eks

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

var errNoLogin = errors.New("no SSO login")

// ssoLogin is a file that `aws sso login` saved.
type ssoLogin struct {
	AccessToken, RefreshToken, ClientID, ClientSecret string
	ExpiresAt                                         string
}

func (r ssoRole) loginAt(env process.Env) string {
	return underHome(env, fmt.Sprintf("~/.aws/sso/cache/%x.json", sha1.Sum([]byte(cmp.Or(r.session, r.startURL)))))
}

// accessToken returns that of the role's login, which is renewed if it has ended and is an sso-session's.
func (r ssoRole) accessToken(ctx context.Context, s awsSetup) (string, error) {
	var login ssoLogin
	// The CLI needs the fields that kguard does not know, so they are written back.
	var fields map[string]json.RawMessage
	path := r.loginAt(s.env)
	data, err := safefile.ReadFile(path, 1<<20)
	if err != nil || json.Unmarshal(data, &login) != nil || json.Unmarshal(data, &fields) != nil {
		return "", errNoLogin
	}
	switch end, ends := parseExpiry(login.ExpiresAt); {
	case !ends || login.AccessToken == "":
		return "", errNoLogin
	case time.Now().Before(end):
		return login.AccessToken, nil
	case r.session == "" || login.RefreshToken == "" || login.ClientID == "" || login.ClientSecret == "":
		return "", errNoLogin
	}
	if login, err = login.renewed(ctx, s, r.region); err != nil {
		return "", err
	}
	fields["accessToken"], _ = json.Marshal(login.AccessToken) // all of it is plain data
	fields["refreshToken"], _ = json.Marshal(login.RefreshToken)
	fields["expiresAt"], _ = json.Marshal(login.ExpiresAt)
	data, _ = json.Marshal(fields)
	if err := safefile.WritePrivate(path, data); err != nil {
		return "", fmt.Errorf("cannot save the renewed SSO login: %w", err)
	}
	return login.AccessToken, nil
}

func (l ssoLogin) renewed(ctx context.Context, s awsSetup, region string) (ssoLogin, error) {
	body, _ := json.Marshal(struct { // it is plain data
		ClientID     string `json:"clientId"`
		ClientSecret string `json:"clientSecret"`
		GrantType    string `json:"grantType"`
		RefreshToken string `json:"refreshToken"`
	}{l.ClientID, l.ClientSecret, "refresh_token", l.RefreshToken})
	var reply struct {
		AccessToken, RefreshToken string
		ExpiresIn                 int32
	}
	err := call(ctx, s, request{
		service: oidcService, region: region, path: "token",
		header: http.Header{"Content-Type": {"application/json"}}, body: string(body),
	}, &reply)
	if err != nil {
		return l, err
	}
	if reply.AccessToken == "" {
		return l, errNoLogin
	}
	l.AccessToken, l.RefreshToken = reply.AccessToken, cmp.Or(reply.RefreshToken, l.RefreshToken)
	l.ExpiresAt = time.Now().Add(time.Duration(reply.ExpiresIn) * time.Second).UTC().Format(time.RFC3339)
	return l, nil
}
