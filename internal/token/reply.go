package token

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/yaml"
)

// The versions of the exec protocol, which have the same shape. client-go's own types
// are not used, since the packages that they bring would slow the start of every call.
const (
	V1      = "client.authentication.k8s.io/v1"
	V1beta1 = "client.authentication.k8s.io/v1beta1"
)

// Credential is a token or a client certificate, and when it ends.
type Credential struct {
	End         time.Time `json:"expirationTimestamp,omitzero"`
	Token       string    `json:"token,omitempty"`
	Certificate string    `json:"clientCertificateData,omitempty"`
	Key         string    `json:"clientKeyData,omitempty"`
}

// Reply is what a plugin answers.
type Reply struct {
	Kind       string      `json:"kind"`
	APIVersion string      `json:"apiVersion"`
	Status     *Credential `json:"status,omitempty"`
}

// NewReply words a reply. Its version is by default the one that the AWS CLI answers in, and that install writes.
func NewReply(c *Credential, apiVersion string) ([]byte, error) {
	if c != nil {
		c.End = c.End.UTC().Truncate(time.Second)
	}
	reply, err := json.Marshal(Reply{Kind: "ExecCredential", APIVersion: cmp.Or(apiVersion, V1beta1), Status: c})
	return append(reply, '\n'), err
}

// ParseReply returns the credential in a command's reply, if a client that
// asked for apiVersion would accept it. Its errors never quote the reply.
func ParseReply(reply []byte, apiVersion string) (Credential, error) {
	var answer Reply
	// Clients take YAML too, but it is slow and no known command prints it.
	if json.Unmarshal(reply, &answer) != nil && yaml.Unmarshal(reply, &answer) != nil || answer.Status == nil {
		return Credential{}, errors.New("the token command did not print an ExecCredential")
	}
	if apiVersion != "" && answer.APIVersion != "" && answer.APIVersion != apiVersion {
		return Credential{}, fmt.Errorf("the token command answered in version %q, but the client asked for %s", answer.APIVersion, apiVersion)
	}
	c := *answer.Status
	if (c.Certificate == "") != (c.Key == "") || c.Token == "" && c.Key == "" {
		return Credential{}, errors.New("the token command gave neither a token nor a certificate with its key")
	}
	return c, nil
}
