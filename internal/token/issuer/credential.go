package issuer

import "time"

// The versions of the exec protocol, which have the same shape.
const (
	V1      = "client.authentication.k8s.io/v1"
	V1beta1 = "client.authentication.k8s.io/v1beta1"
)

// Credential is a token or a client certificate with its key.
type Credential struct {
	Token            string
	Certificate, Key string
	// End is the zero time if it is not known.
	End time.Time
}
