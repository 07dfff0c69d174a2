package token

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"sigs.k8s.io/yaml"

	"kguard/internal/token/issuer"
)

// NewReply words a reply. Its version is by default the one that the AWS CLI answers in, and that install writes.
func NewReply(c *issuer.Credential, apiVersion string) ([]byte, error) {
	reply := clientauthentication.ExecCredential{
		TypeMeta: metav1.TypeMeta{Kind: "ExecCredential", APIVersion: cmp.Or(apiVersion, issuer.V1beta1)},
	}
	if c != nil {
		reply.Status = &clientauthentication.ExecCredentialStatus{Token: c.Token, ClientCertificateData: c.Certificate, ClientKeyData: c.Key}
		if !c.End.IsZero() {
			reply.Status.ExpirationTimestamp = &metav1.Time{Time: c.End}
		}
	}
	text, err := json.Marshal(reply)
	return append(text, '\n'), err
}

// ParseReply returns the credential in a command's reply, if a client that
// asked for apiVersion would accept it. Its errors never quote the reply.
func ParseReply(reply []byte, apiVersion string) (issuer.Credential, error) {
	var answer clientauthentication.ExecCredential
	err := json.Unmarshal(reply, &answer)
	if err != nil {
		err = yaml.Unmarshal(reply, &answer) // clients take YAML too
	}
	if err != nil || answer.Status == nil {
		return issuer.Credential{}, errors.New("the token command did not print an ExecCredential")
	}
	if apiVersion != "" && answer.APIVersion != "" && answer.APIVersion != apiVersion {
		return issuer.Credential{}, fmt.Errorf("the token command answered in version %q, but the client asked for %s", answer.APIVersion, apiVersion)
	}
	status := answer.Status
	c := issuer.Credential{Token: status.Token, Certificate: status.ClientCertificateData, Key: status.ClientKeyData}
	if (c.Certificate == "") != (c.Key == "") || c.Token == "" && c.Key == "" {
		return issuer.Credential{}, errors.New("the token command gave neither a token nor a certificate with its key")
	}
	if status.ExpirationTimestamp != nil {
		c.End = status.ExpirationTimestamp.Time
	}
	return c, nil
}
