package standin

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"time"
)

// AddLogin returns a token for the subject, good for SSO and as a web identity.
func (a *AWS) AddLogin(subject string) string {
	token := rand.Text()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.logins[token] = subject
	return token
}

func (a *AWS) subject(token string) (string, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	subject, ok := a.logins[token]
	return subject, ok
}

// ssoRoleCredentials gives any known login any role.
func (a *AWS) ssoRoleCredentials(w http.ResponseWriter, r *http.Request) {
	subject, ok := a.subject(r.Header.Get("X-Amz-Sso_bearer_token"))
	if !ok {
		eksError(w, http.StatusUnauthorized, "UnauthorizedException", "Session token not found or invalid")
		return
	}
	account := r.FormValue("account_id")
	creds := a.addKey("ASIA", rand.Text(), AWSIdentity{
		Account: account, By: subject,
		ARN: fmt.Sprintf("arn:aws:sts::%s:assumed-role/AWSReservedSSO_%s/%s", account, r.FormValue("role_name"), subject),
	})
	type keys struct {
		ID         string `json:"accessKeyId"`
		Secret     string `json:"secretAccessKey"`
		Token      string `json:"sessionToken"`
		Expiration int64  `json:"expiration"`
	}
	awsJSON(w, http.StatusOK, struct {
		Keys keys `json:"roleCredentials"`
	}{keys{creds.AccessKeyID, creds.SecretAccessKey, creds.SessionToken, time.Now().Add(time.Hour).UnixMilli()}})
}
