package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"kguard/e2e/standin"
)

// An apiserver is a real kube-apiserver behind an EKS endpoint.
type apiserver struct {
	eks     standin.EKSCluster
	ca      *standin.CA // signs the server's certificate, and those of its clients
	process *server
	webhook *httptest.Server
	admin   *http.Client // has a static token, so the lab's own checks need no plugin
}

const webhookConfig = `apiVersion: v1
kind: Config
current-context: eks
contexts: [{name: eks, context: {cluster: eks}}]
clusters: [{name: eks, cluster: {server: %q}}]
`

// create makes a cluster as if someone else had.
func (l *Lab) create(name string) (*apiserver, error) {
	c := standin.EKSCluster{
		Account: account, Region: region, Name: name, Endpoint: "https://" + standin.EKSHostname(region),
		// An old cluster cannot be taken for one that a run has just made.
		CreatedAt:    time.Now().Add(-24 * time.Hour),
		PublicAccess: true, RoleARN: clusterRole, SubnetIDs: []string{clusterSubnet},
	}
	born := c.CreatedAt.UTC().Format(time.RFC3339)
	if err := l.backdate(c.Endpoint, born); err != nil {
		return nil, err
	}
	if err := l.startAPIServer(&c); err != nil {
		return nil, err
	}
	l.aws.PutCluster(c)
	a := l.apiserver(c.ARN())
	namespace, err := a.request(http.MethodGet, "/api/v1/namespaces/kube-system", "")
	if err == nil && !strings.Contains(string(namespace), born) {
		err = fmt.Errorf("%s's kube-system is not as old as the cluster: %s", name, namespace)
	}
	return a, err
}

// backdate stores kube-system before the server can make it, because the API
// lets nobody set a creation time, and that one tells a cluster's age too.
func (l *Lab) backdate(endpoint, born string) error {
	key := "/" + strings.TrimPrefix(endpoint, "https://") + "/namespaces/kube-system"
	namespace := fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"kube-system","uid":%q,"creationTimestamp":%q}}`, rand.Text(), born)
	put := exec.Command(filepath.Join(l.tools, "bin", "etcdctl"), "--endpoints="+etcdAddress, "put", key, namespace)
	put.Env = []string{"HOME=" + l.dir}
	if out, err := put.CombinedOutput(); err != nil {
		return fmt.Errorf("etcdctl: %w\n%s", err, out)
	}
	return nil
}

// startAPIServer brings the cluster's endpoint to life, and fills in its CA.
func (l *Lab) startAPIServer(c *standin.EKSCluster) error {
	host := strings.TrimPrefix(c.Endpoint, "https://")
	ca, err := standin.NewCA()
	if err != nil {
		return err
	}
	cert, key, err := ca.Issue(host)
	if err != nil {
		return err
	}
	signingKey, err := newServiceAccountKey()
	if err != nil {
		return err
	}
	c.CA = ca.PEM
	token := rand.Text()
	admin, err := rest.HTTPClientFor(&rest.Config{BearerToken: token, Timeout: patience, TLSClientConfig: rest.TLSClientConfig{CAData: ca.PEM}})
	if err != nil {
		return err
	}
	a := &apiserver{eks: *c, ca: ca, admin: admin, webhook: httptest.NewServer(l.aws.TokenReview(c.Name))}

	n := l.addresses.Add(1)
	ip := netip.AddrFrom4([4]byte{127, 1, byte(n >> 8), byte(n)})
	args := []string{
		"--bind-address=" + ip.String(), "--advertise-address=" + ip.String(), "--secure-port=443",
		"--endpoint-reconciler-type=none", // the reconciler rejects a loopback address
		"--etcd-servers=http://" + etcdAddress, "--etcd-prefix=/" + host,
		"--service-account-issuer=" + c.Endpoint, "--service-cluster-ip-range=10.100.0.0/16",
		"--authorization-mode=RBAC", "--authentication-token-webhook-version=v1",
		"--watch-cache=false", "--enable-priority-and-fairness=false", // both cost time, and nothing here needs them
	}
	for flag, content := range map[string]string{
		"client-ca-file":                           string(ca.PEM),
		"tls-cert-file":                            string(cert),
		"tls-private-key-file":                     string(key),
		"service-account-key-file":                 signingKey,
		"service-account-signing-key-file":         signingKey,
		"token-auth-file":                          token + ",lab,lab,system:masters\n",
		"authentication-token-webhook-config-file": fmt.Sprintf(webhookConfig, a.webhook.URL),
	} {
		path := filepath.Join(l.dir, host, flag)
		if err := writeFile(path, content); err != nil {
			a.webhook.Close()
			return err
		}
		args = append(args, "--"+flag+"="+path)
	}
	l.dns.Set(host, ip)
	ready := func() error {
		_, err := a.request(http.MethodGet, "/readyz", "")
		return err
	}
	if a.process, err = l.serve(ready, "kube-apiserver", args...); err != nil {
		l.dns.Remove(host)
		a.webhook.Close()
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.apiservers[c.ARN()] = a
	return nil
}

func newServiceAccountKey() (string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})), err
}

func (l *Lab) apiserver(arn string) *apiserver {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.apiservers[arn]
}

// destroy takes a cluster, if there is one, out of EKS and DNS and stops it.
func (l *Lab) destroy(arn string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	a, ok := l.apiservers[arn]
	if !ok {
		return nil
	}
	if a == l.dev || a == l.prod {
		return fmt.Errorf("all scenarios share %s: destroy with -target, or use a cluster of the scenario's own", a.eks.Name)
	}
	delete(l.apiservers, arn)
	l.aws.RemoveCluster(arn)
	l.dns.Remove(strings.TrimPrefix(a.eks.Endpoint, "https://"))
	a.stop()
	return nil
}

func (l *Lab) stopAPIServers() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.apiservers {
		a.stop()
	}
}

func (a *apiserver) stop() {
	a.process.stop()
	a.webhook.Close()
}

// request returns the body of a successful reply.
func (a *apiserver) request(method, path, body string) ([]byte, error) {
	req, err := http.NewRequest(method, a.eks.Endpoint+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := a.admin.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s %s: %s: %s", a.eks.Name, method, path, resp.Status, reply)
	}
	return reply, err
}
