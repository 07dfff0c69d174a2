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
		a.assumeRole(w, r)
	default:
		stsError(w, http.StatusBadRequest, "InvalidAction", "the stand-in has no action "+action)
	}
}

// assumeRole lets any known caller assume any role.
func (a *AWS) assumeRole(w http.ResponseWriter, r *http.Request) {
	role, err := arn.Parse(r.FormValue("RoleArn"))
	session := r.FormValue("RoleSessionName")
	if err != nil || !strings.HasPrefix(role.Resource, "role/") || session == "" {
		stsError(w, http.StatusBadRequest, "ValidationError", "a role's ARN and a session name are required")
		return
	}
	who := AWSIdentity{
		Account: role.AccountID,
		ARN:     fmt.Sprintf("arn:%s:sts::%s:assumed-role/%s/%s", role.Partition, role.AccountID, path.Base(role.Resource), session),
	}
	creds := a.addKey("ASIA", rand.Text(), who)
	stsReply(w, http.StatusOK, struct {
		XMLName    xml.Name  `xml:"AssumeRoleResponse"`
		ID         string    `xml:"AssumeRoleResult>Credentials>AccessKeyId"`
		Secret     string    `xml:"AssumeRoleResult>Credentials>SecretAccessKey"`
		Token      string    `xml:"AssumeRoleResult>Credentials>SessionToken"`
		Expiration time.Time `xml:"AssumeRoleResult>Credentials>Expiration"`
		ARN        string    `xml:"AssumeRoleResult>AssumedRoleUser>Arn"`
	}{
		ID: creds.AccessKeyID, Secret: creds.SecretAccessKey, Token: creds.SessionToken,
		Expiration: time.Now().Add(time.Hour).UTC().Truncate(time.Second), ARN: who.ARN,
	})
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
