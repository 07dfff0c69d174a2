package eks

import (
	"crypto/sha1"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"kguard/e2e/sample"
	"kguard/internal/cluster"
	"kguard/internal/store/cache"
)

var (
	goodLogin = fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("good")))
	adminKeys = fmt.Sprintf(".aws/cli/cache/%x.json", sha1.Sum([]byte(`{"accountId":"1","roleName":"Admin","startUrl":"good"}`)))
)

func (h signingHome) logsIn(who, year string) {
	h.write(goodLogin, fmt.Sprintf(`{"accessToken": %q, "expiresAt": "%s-01-01T00:00:00Z"}`, h.AddLogin(who), year))
}

func TestSSOKeysOutliveTheLogin(t *testing.T) {
	other := func(name, from, to string) string {
		return strings.NewReplacer(" p]", " "+name+"]", from, to).Replace(ssoProfile + "good\n")
	}
	h := newSigningHome(t, ssoProfile+"good\n"+other("role", "Admin", "Viewer")+other("account", "= 1", "= 2")+other("portal", "good", "old"))
	got := fateOfGone(t, withProfile("p"), false)
	if _, err := os.Stat(adminKeys); got.Kind != cluster.Destroyed || err == nil {
		t.Errorf("a question gave %+v, or kept keys", got)
	}
	h.signs(withProfile("p"), "Admin/cy")
	if mode := sample.Must(os.Stat(adminKeys)).Mode(); mode != 0o600 {
		t.Errorf("the keys have the mode %v", mode)
	}

	h.logsIn("cy", "2001")
	h.signs(withProfile("p"), "Admin/cy")
	if got := fateOfGone(t, withProfile("p"), false); got.Kind != cluster.Destroyed {
		t.Errorf("a question gave %+v", got)
	}
	needsLogin := func(profile string) {
		t.Helper()
		if got, err := withProfile(profile).Sign(t.Context(), "dev"); got.Text != "" || !strings.Contains(fmt.Sprint(err), "aws sso login") {
			t.Errorf("%s: got %q, %v", profile, got.Text, err)
		}
	}
	for _, profile := range []string{"role", "account", "portal"} {
		needsLogin(profile)
	}
	ending := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`).ReplaceAllString(string(sample.Must(os.ReadFile(adminKeys))), time.Now().Add(14*time.Minute).Format(time.RFC3339))
	for _, useless := range []string{ending, "{", `{"Credentials": {"Expiration": "2099-01-01T00:00:00Z"}}`} {
		h.write(adminKeys, useless)
		needsLogin("p")
	}
	h.logsIn("di", "2099")
	h.signs(withProfile("p"), "Admin/di")
}

func TestASourceProfileFollowsALaterLogin(t *testing.T) {
	h := newSigningHome(t, roleProfile+"source_profile = s\n"+strings.Replace(ssoProfile, " p]", " s]", 1)+"good")
	assumedBy := func(want string) {
		t.Helper()
		if who := sample.Must(h.VerifyToken(h.signs(withProfile("p"), "role/r/").Text, "dev")); !strings.HasSuffix(who.By, want) {
			t.Errorf("assumed by %s, want %s", who.By, want)
		}
	}
	assumedBy("/cy")
	h.logsIn("di", "2099")
	assumedBy("/di")
}

func TestAnSSOSessionIsRenewed(t *testing.T) {
	h := newSigningHome(t, "[profile p]\nsso_account_id = 1\nsso_role_name = Admin\nsso_session = good\n[sso-session good]\nsso_region = us-west-2\nsso_start_url = u")
	renewed := h.AddLogin("di")
	oidc := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"accessToken": %q, "refreshToken": "next", "expiresIn": 3600}`, renewed)
	}))
	defer oidc.Close()
	t.Setenv("AWS_ENDPOINT_URL_SSO", h.URL())
	t.Setenv("AWS_ENDPOINT_URL", oidc.URL)
	h.write(goodLogin, `{"accessToken": "a", "refreshToken": "r", "clientId": "c", "clientSecret": "s", "expiresAt": "2001-01-01T00:00:00Z"}`)
	h.signs(withProfile("p"), "Admin/di")
}

func TestInputsHaveTheKeptKeysOfTheirOwnRoleOnly(t *testing.T) {
	h := newSigningHome(t, ssoProfile+"good")
	key := func() string { return cache.Key(withProfile("p", os.Environ()...).Inputs()) }
	h.signs(withProfile("p"), "Admin/cy")
	before := key()
	h.write(".aws/cli/cache/another.json", "{}")
	if h.signs(withProfile("p"), "Admin/cy"); key() != before {
		t.Error("the key changed though the role's keys did not")
	}
	if sample.NoError(t, os.Remove(adminKeys)); key() == before {
		t.Error("the key outlived the role's keys")
	}
}
