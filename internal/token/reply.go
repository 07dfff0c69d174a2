package token

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clientauthentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"sigs.k8s.io/yaml"
)

// Credential is a token or a client certificate, and when it ends.
type Credential = clientauthentication.ExecCredentialStatus

// replyWith words a reply. Its version is by default the one that the AWS CLI answers in, and that install writes.
func replyWith(c Credential, apiVersion string) ([]byte, error) {
	reply, err := json.Marshal(clientauthentication.ExecCredential{
		TypeMeta: metav1.TypeMeta{Kind: "ExecCredential", APIVersion: cmp.Or(apiVersion, "client.authentication.k8s.io/v1beta1")},
		Status:   &c,
	})
	return append(reply, '\n'), err
}

// ParseReply returns the credential in a command's reply, if a client that
// asked for apiVersion would accept it. Its errors never quote the reply.
func ParseReply(reply []byte, apiVersion string) (Credential, error) {
	var answer clientauthentication.ExecCredential
	// Clients take YAML too, but it is slow and no known command prints it.
	if json.Unmarshal(reply, &answer) != nil && yaml.Unmarshal(reply, &answer) != nil || answer.Status == nil {
		return Credential{}, errors.New("the token command did not print an ExecCredential")
	}
	if apiVersion != "" && answer.APIVersion != "" && answer.APIVersion != apiVersion {
		return Credential{}, fmt.Errorf("the token command answered in version %q, but the client asked for %s", answer.APIVersion, apiVersion)
	}
	c := *answer.Status
	if (c.ClientCertificateData == "") != (c.ClientKeyData == "") || c.Token == "" && c.ClientKeyData == "" {
		return Credential{}, errors.New("the token command gave neither a token nor a certificate with its key")
	}
	return c, nil
}
