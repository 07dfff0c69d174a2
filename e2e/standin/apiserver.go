package standin

import (
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// APIServer is a cluster reduced to what a credential plugin can affect: a TLS
// endpoint that checks a bearer token and keeps objects by their path.
type APIServer struct {
	// Host is a name shaped like an EKS endpoint's, different for every server.
	Host string
	// URL is the endpoint: Host and a loopback port.
	URL string
	// Addr is the address that it listens on, for which its certificate is good too.
	Addr string
	CA   *CA

	token          string
	dns            *DNS
	server         *http.Server
	cert           atomic.Pointer[tls.Certificate]
	readsForbidden atomic.Bool

	mu       sync.Mutex
	objects  map[string][]byte
	requests []APIRequest
}

// APIRequest is one request that reached an APIServer, and how it was answered.
type APIRequest struct {
	Method, Path string
	Status       int
}

// NewAPIServer starts a cluster that accepts token, and enters its name in dns.
func NewAPIServer(dns *DNS, region, token string) (*APIServer, error) {
	s := &APIServer{Host: EKSHostname(region), token: token, dns: dns, objects: map[string][]byte{}}
	if err := s.RotateCA(); err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.cert.Load(), nil },
	})
	if err != nil {
		return nil, fmt.Errorf("start the cluster stand-in: %w", err)
	}
	s.Addr = listener.Addr().String()
	s.URL = fmt.Sprintf("https://%s:%d", s.Host, listener.Addr().(*net.TCPAddr).Port)
	s.server = &http.Server{
		Handler:           http.HandlerFunc(s.serve),
		ReadHeaderTimeout: time.Minute,
		// Liveness probes hang up during the handshake, which is no news.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	go func() { _ = s.server.Serve(listener) }()
	dns.Set(s.Host, netip.MustParseAddr("127.0.0.1"))
	return s, nil
}

// RotateCA gives the cluster a new authority under the same endpoint.
func (s *APIServer) RotateCA() error {
	ca, err := NewCA()
	if err != nil {
		return err
	}
	return s.certify(ca)
}

// Rehome gives the cluster another name, under an authority that others may have too.
func (s *APIServer) Rehome(host string, ca *CA) error {
	s.dns.Remove(s.Host)
	s.dns.Set(host, netip.MustParseAddr("127.0.0.1"))
	s.Host, s.URL = host, strings.Replace(s.URL, s.Host, host, 1)
	return s.certify(ca)
}

func (s *APIServer) certify(ca *CA) error {
	certPEM, keyPEM, err := ca.Issue(s.Host, "127.0.0.1")
	if err != nil {
		return err
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return fmt.Errorf("load the cluster stand-in's certificate: %w", err)
	}
	s.CA = ca
	s.cert.Store(&cert)
	return nil
}

// ForbidReads makes every GET with a good token get 403, as a narrow role does.
func (s *APIServer) ForbidReads() { s.readsForbidden.Store(true) }

// Put stores object, in JSON, at an API path such as
// /api/v1/namespaces/kube-system.
func (s *APIServer) Put(path string, object []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[path] = object
}

// Has reports whether there is an object at path.
func (s *APIServer) Has(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, found := s.objects[path]
	return found
}

// Requests lists every request so far, oldest first, rejected ones too.
func (s *APIServer) Requests() []APIRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Close destroys the cluster: its name stops resolving and its port closes.
func (s *APIServer) Close() {
	s.dns.Remove(s.Host)
	_ = s.server.Close()
}

func (s *APIServer) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client has gone.
	}
	s.mu.Lock()
	status, reply := s.handle(r, body)
	s.requests = append(s.requests, APIRequest{Method: r.Method, Path: r.URL.Path, Status: status})
	s.mu.Unlock()

	if status != http.StatusOK {
		reply = fmt.Appendf(nil, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"message":%q}`,
			status, http.StatusText(status))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(reply)
}

func (s *APIServer) handle(r *http.Request, body []byte) (status int, reply []byte) {
	if r.Header.Get("Authorization") != "Bearer "+s.token {
		return http.StatusUnauthorized, nil
	}
	switch r.Method {
	case http.MethodGet:
		if s.readsForbidden.Load() {
			return http.StatusForbidden, nil
		}
		if object, found := s.objects[r.URL.Path]; found {
			return http.StatusOK, object
		}
		return http.StatusNotFound, nil
	case http.MethodPut:
		s.objects[r.URL.Path] = body
		return http.StatusOK, body
	default:
		return http.StatusMethodNotAllowed, nil
	}
}
