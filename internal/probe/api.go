package probe

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"kguard/internal/cluster"
	"kguard/internal/route"
	"kguard/internal/token/issuer"
)

const (
	apiDeadline = 10 * time.Second
	// maxObject is well above what etcd stores, and maxRelease above what that unpacks to.
	maxObject  = 8 << 20
	maxRelease = 64 << 20
)

// API reads from a cluster's API server, and never writes.
type API struct {
	server string
	client *http.Client
}

// API returns a reader of c that presents credential.
func (n Network) API(c cluster.Cluster, proxyURL string, insecure bool, credential issuer.Credential) (*API, error) {
	config := &rest.Config{
		Host:        strings.TrimRight(c.URL().String(), "/"),
		UserAgent:   "kguard",
		BearerToken: credential.Token,
		Dial:        n.dial,
		Proxy:       http.ProxyFromEnvironment,
		TLSClientConfig: rest.TLSClientConfig{
			ServerName: c.TLSName,
			Insecure:   insecure,
			CertData:   []byte(credential.Certificate),
			KeyData:    []byte(credential.Key),
		},
	}
	if !insecure {
		config.CAData = c.CA
	}
	if proxyURL != "" {
		proxy, err := url.Parse(proxyURL)
		if err != nil {
			return nil, errors.New("its proxy-url does not parse")
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, errors.New("its CA, client certificate or key does not parse")
	}
	// The transport adds the token to every request, wherever a redirect would send it.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &API{server: config.Host, client: &http.Client{Transport: transport, Timeout: apiDeadline, CheckRedirect: stay}}, nil
}

// get returns the object at path, or the zero object if there is none.
func get[T any](ctx context.Context, api *API, path string) (T, error) {
	var object T
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, api.server+path, nil)
	if err != nil {
		return object, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := api.client.Do(request)
	if err != nil {
		return object, errors.Unwrap(err) // without the URL, which says nothing new
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return object, nil
	case response.StatusCode != http.StatusOK:
		return object, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	case json.NewDecoder(io.LimitReader(response.Body, maxObject)).Decode(&object) != nil:
		return object, errors.New("the server's answer does not parse")
	}
	return object, nil
}

// described is the part that every object has.
type described struct {
	Metadata struct {
		UID     string    `json:"uid"`
		Created time.Time `json:"creationTimestamp"`
	} `json:"metadata"`
}

// UID returns the UID of the object at path, or "" if there is none.
func (a *API) UID(ctx context.Context, path string) (string, error) {
	object, err := get[described](ctx, a, path)
	return object.Metadata.UID, err
}

// Namesake returns what the cluster has under an object's name. It has no identity if that is nothing.
func (a *API) Namesake(ctx context.Context, o route.Object) (there route.Object, err error) {
	there = o
	if o.Release != "" {
		there.FirstDeployed, err = a.FirstDeployed(ctx, o.Namespace, o.Release)
	} else {
		there.UID, err = a.UID(ctx, o.Path)
	}
	return there, err
}

// Born returns when the cluster made its kube-system namespace.
func (a *API) Born(ctx context.Context) (time.Time, error) {
	object, err := get[described](ctx, a, "/api/v1/namespaces/kube-system")
	return object.Metadata.Created, err
}

// FirstDeployed returns when a Helm release was first deployed, in Unix time,
// or 0 if there is no such release. Each of its revisions says the same.
func (a *API) FirstDeployed(ctx context.Context, namespace, release string) (int64, error) {
	type list struct {
		Items []struct {
			Data struct {
				Release string `json:"release"`
			} `json:"data"`
		} `json:"items"`
	}
	query := url.Values{"labelSelector": {"owner=helm,name=" + release}, "limit": {"1"}}.Encode()
	for _, driver := range []string{"secrets", "configmaps"} {
		found, err := get[list](ctx, a, "/api/v1/namespaces/"+url.PathEscape(namespace)+"/"+driver+"?"+query)
		if err != nil {
			return 0, err
		}
		if len(found.Items) > 0 {
			return firstDeployed(found.Items[0].Data.Release, driver == "secrets")
		}
	}
	return 0, nil
}

// firstDeployed reads Helm's record: JSON, gzipped, in base64, and in a Secret in base64 again.
func firstDeployed(record string, inSecret bool) (int64, error) {
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(record))
	if inSecret {
		packed = base64.NewDecoder(base64.StdEncoding, packed)
	}
	var release struct {
		Info struct {
			FirstDeployed time.Time `json:"first_deployed"`
		} `json:"info"`
	}
	text, err := gzip.NewReader(packed)
	if err != nil || json.NewDecoder(io.LimitReader(text, maxRelease)).Decode(&release) != nil {
		return 0, errors.New("the record of the Helm release does not parse")
	}
	return release.Info.FirstDeployed.Unix(), nil
}
