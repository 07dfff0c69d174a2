package token

import (
	"encoding/json"
	"errors"
	"fmt"

	clientauthentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"sigs.k8s.io/yaml"
)

// Credential is a token or a client certificate, and when it ends.
type Credential = clientauthentication.ExecCredentialStatus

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
