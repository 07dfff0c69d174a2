package lab

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
)

const motoPort = "5000"

var motoURL = &url.URL{Scheme: "http", Host: "127.0.0.1:" + motoPort}

// A Bucket is a scenario's own bucket on moto. Terraform reaches it through a
// proxy, which sees every download whichever executable makes it.
type Bucket struct {
	s         *Scenario
	proxy     *httptest.Server
	downloads atomic.Int32
}

func (l *Lab) startMoto() (*server, error) {
	answering := func() error {
		_, err := s3Request(http.MethodGet, "", "")
		return err
	}
	return l.serve(answering, "moto_server", "--host="+motoURL.Hostname(), "--port="+motoPort)
}

// Bucket returns the bucket that holds the scenario's S3 states.
func (s *Scenario) Bucket() *Bucket {
	s.t.Helper()
	if s.bucket != nil {
		return s.bucket
	}
	b := &Bucket{s: s}
	_, err := s3Request(http.MethodPut, b.name(), "")
	s.must(err)
	moto := httputil.NewSingleHostReverseProxy(motoURL)
	b.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".tfstate") {
			b.downloads.Add(1)
		}
		moto.ServeHTTP(w, r)
	}))
	s.t.Cleanup(b.proxy.Close)
	s.bucket = b
	return b
}

func (b *Bucket) name() string { return "state-" + b.s.namespace }

// backend is the HCL that keeps a root's state under the key.
func (b *Bucket) backend(key string) string {
	return fmt.Sprintf(`terraform {
  backend "s3" {
    bucket         = %q
    key            = %q
    region         = %q
    endpoints      = { s3 = %q }
    use_path_style = true
    use_lockfile   = true
  }
}
`, b.name(), key, region, b.proxy.URL)
}

// Downloads returns how often a state was downloaded while do ran.
func (b *Bucket) Downloads(do func()) int {
	before := b.downloads.Load()
	do()
	return int(b.downloads.Load() - before)
}

// HasObjects asserts that these are all the keys: no other state, and no lock.
func (b *Bucket) HasObjects(keys ...string) {
	b.s.t.Helper()
	b.s.same("the bucket's objects", b.keys(), keys)
}

func (b *Bucket) keys() []string {
	b.s.t.Helper()
	var list struct {
		Keys []string `xml:"Contents>Key"`
	}
	b.s.must(xml.Unmarshal(b.get(""), &list))
	return list.Keys
}

func (b *Bucket) get(key string) []byte {
	b.s.t.Helper()
	body, err := s3Request(http.MethodGet, b.name()+"/"+key, "")
	b.s.must(err)
	return body
}

func (b *Bucket) put(key, content string) {
	b.s.t.Helper()
	_, err := s3Request(http.MethodPut, b.name()+"/"+key, content)
	b.s.must(err)
}

// s3Request returns the body of moto's successful reply.
func s3Request(method, path, body string) ([]byte, error) {
	req, err := http.NewRequest(method, motoURL.String()+"/"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	// moto checks no signature, but takes the service from its scope.
	req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=lab/20200101/us-east-1/s3/aws4_request")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("moto: %s %s: %s: %s", method, path, resp.Status, reply)
	}
	return reply, err
}
