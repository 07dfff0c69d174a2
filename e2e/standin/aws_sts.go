package standin

import (
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// MFACode is the code that every MFA device shows.
const MFACode = "123456"

// routeSTS asks for a signature on all but the one action that has none.
func (a *AWS) routeSTS(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("Action") != "AssumeRoleWithWebIdentity" {
		a.signed(STS, a.serveSTS).ServeHTTP(w, r)
		return
	}
	if a.obstruct(STS, w, r) {
		return
	}
	subject, ok := a.subject(r.FormValue("WebIdentityToken"))
	if !ok {
		stsError(w, http.StatusBadRequest, "ExpiredTokenException", "the stand-in does not know the token "+r.FormValue("WebIdentityToken"))
		return
	}
	a.assumeRole(w, r, subject)
}

func (a *AWS) serveSTS(w http.ResponseWriter, r *http.Request, who awsCaller) {
	switch action := r.FormValue("Action"); action {
	case "GetCallerIdentity":
		stsReply(w, http.StatusOK, struct {
			XMLName xml.Name `xml:"GetCallerIdentityResponse"`
			Account string   `xml:"GetCallerIdentityResult>Account"`
			ARN     string   `xml:"GetCallerIdentityResult>Arn"`
			UserID  string   `xml:"GetCallerIdentityResult>UserId"`
		}{Account: who.Account, ARN: who.ARN, UserID: who.AccessKeyID})
	case "AssumeRole":
		a.assumeRole(w, r, who.ARN)
	default:
		stsError(w, http.StatusBadRequest, "InvalidAction", "the stand-in has no action "+action)
	}
}

// assumeRole lets any known caller assume any role.
func (a *AWS) assumeRole(w http.ResponseWriter, r *http.Request, by string) {
	role, err := arn.Parse(r.FormValue("RoleArn"))
	session := r.FormValue("RoleSessionName")
	if err != nil || !strings.HasPrefix(role.Resource, "role/") || session == "" {
		stsError(w, http.StatusBadRequest, "ValidationError", "a role's ARN and a session name are required")
		return
	}
	if r.FormValue("SerialNumber") != "" && r.FormValue("TokenCode") != MFACode {
		stsError(w, http.StatusForbidden, "AccessDenied", "MultiFactorAuthentication failed with invalid MFA one time pass code")
		return
	}
	who := AWSIdentity{
		Account: role.AccountID, By: by,
		ARN: fmt.Sprintf("arn:%s:sts::%s:assumed-role/%s/%s", role.Partition, role.AccountID, path.Base(role.Resource), session),
	}
	creds := a.addKey("ASIA", rand.Text(), who)
	type result struct {
		XMLName    xml.Name
		ID         string    `xml:"Credentials>AccessKeyId"`
		Secret     string    `xml:"Credentials>SecretAccessKey"`
		Token      string    `xml:"Credentials>SessionToken"`
		Expiration time.Time `xml:"Credentials>Expiration"`
		ARN        string    `xml:"AssumedRoleUser>Arn"`
	}
	action := r.FormValue("Action")
	stsReply(w, http.StatusOK, struct {
		XMLName xml.Name
		Result  result
	}{xml.Name{Local: action + "Response"}, result{
		XMLName: xml.Name{Local: action + "Result"},
		ID:      creds.AccessKeyID, Secret: creds.SecretAccessKey, Token: creds.SessionToken,
		Expiration: time.Now().Add(time.Hour).UTC().Truncate(time.Second), ARN: who.ARN,
	}})
}

func stsError(w http.ResponseWriter, status int, code, message string) {
	stsReply(w, status, struct {
		XMLName xml.Name `xml:"ErrorResponse"`
		Code    string   `xml:"Error>Code"`
		Message string   `xml:"Error>Message"`
	}{Code: code, Message: message})
}

func stsReply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	_ = xml.NewEncoder(w).Encode(body) // fails only when the client has gone
}
