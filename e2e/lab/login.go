package lab

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
)

// ClientCertificate issues a certificate that may do anything in the scenario's namespace, and returns whom it names.
func (c *Cluster) ClientCertificate() (user string, cert, key []byte) {
	c.s.t.Helper()
	cert, key, err := c.api.ca.Issue()
	c.s.must(err)
	pair, err := tls.X509KeyPair(cert, key)
	c.s.must(err)
	user = pair.Leaf.Subject.CommonName
	c.admit(user)
	return user, cert, key
}

// ServiceAccountToken makes an account that may do anything in the scenario's namespace, and returns its user's name and a token.
func (c *Cluster) ServiceAccountToken(name string) (user, token string) {
	c.s.t.Helper()
	_, err := c.api.request(http.MethodPost, c.path("serviceaccounts"), fmt.Sprintf(`{"metadata":{"name":%q}}`, name))
	c.s.must(err)
	body, err := c.api.request(http.MethodPost, c.path("serviceaccounts/"+name+"/token"), `{"spec":{}}`)
	c.s.must(err)
	var reply struct{ Status struct{ Token string } }
	c.s.must(json.Unmarshal(body, &reply))
	user = "system:serviceaccount:" + c.s.namespace + ":" + name
	c.admit(user)
	return user, reply.Status.Token
}

func (c *Cluster) admit(user string) {
	c.s.t.Helper()
	_, err := c.api.request(http.MethodPost, "/apis/rbac.authorization.k8s.io/v1/namespaces/"+c.s.namespace+"/rolebindings", fmt.Sprintf(
		`{"metadata":{"generateName":"admin-"},"roleRef":{"kind":"ClusterRole","name":"cluster-admin"},"subjects":[{"kind":"User","name":%q}]}`, user))
	c.s.must(err)
}
