package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	clientauthentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"kguard/internal/cluster"
	"kguard/internal/evidence"
	"kguard/internal/probe"
	"kguard/internal/token/issuer"
	"kguard/internal/verdict"
)

const execInfo = "KUBERNETES_EXEC_INFO"

// request is what the client asked for.
type request struct {
	verdict.Request
	access evidence.Access
	// apiVersion is empty when the client did not say, as Java's does not.
	apiVersion string
	// interactive is set if the client has passed its terminal on.
	interactive bool
}

// aim sets the target of a client that has not named one.
func (r *request) aim(target cluster.Cluster, proxyURL string) {
	r.Target, r.Proxied, r.access.ProxyURL = target, probe.Proxied(target, proxyURL), proxyURL
}

// readRequest reads the client's request. server is the target if it names none.
func readRequest(server string, command issuer.Command) (request, error) {
	var asked clientauthentication.ExecCredential // its two versions have the same shape
	if info := os.Getenv(execInfo); info != "" {
		if err := json.Unmarshal([]byte(info), &asked); err != nil {
			return request{}, fmt.Errorf("%s does not parse: %w", execInfo, err)
		}
		if asked.APIVersion != issuer.V1 && asked.APIVersion != issuer.V1beta1 {
			return request{}, fmt.Errorf("%s asks for version %q; kguard speaks %s and v1beta1", execInfo, asked.APIVersion, issuer.V1)
		}
	}
	target := cluster.Cluster{Server: server}
	// A provider takes its proxy from this variable, and does not pass it on.
	access := evidence.Access{ProxyURL: os.Getenv("KUBE_PROXY_URL")}
	if c := asked.Spec.Cluster; c != nil && c.Server != "" {
		target = cluster.Cluster{Server: c.Server, TLSName: c.TLSServerName, CA: c.CertificateAuthorityData}
		access.ProxyURL, access.Insecure = cmp.Or(c.ProxyURL, access.ProxyURL), c.InsecureSkipTLSVerify
	}
	switch {
	case target.Server == "":
		target.Name, target.Region = command.Cluster, command.Region
	case target.Host() == "":
		return request{}, errors.New("the server of this request is not a URL")
	default:
		target.Server = target.URL().String()
	}
	target.Behind = command.Behind
	return request{
		Request:     verdict.Request{Target: target, Signs: command.Cluster, Proxied: probe.Proxied(target, access.ProxyURL)},
		access:      access,
		apiVersion:  asked.APIVersion,
		interactive: asked.Spec.Interactive,
	}, nil
}
