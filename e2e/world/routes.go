package world

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
)

// The commands with which scripts reach a cluster by another way than its endpoint.

// `proxy ID` starts an HTTP proxy that reaches that cluster, and nothing else,
// without DNS. It sets $ID_PROXY.
func (w *world) proxy(args []string) {
	c := w.find(args[0])
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || !strings.EqualFold("https://"+r.Host, c.URL) {
			reply.WriteHeader(http.StatusBadGateway)
			return
		}
		if client, _, err := http.NewResponseController(reply).Hijack(); err == nil {
			fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
			forward(client, c.Addr)
		}
	}))
	w.ts.Defer(proxy.Close)
	w.ts.Setenv(c.id+"_PROXY", proxy.URL)
}

// `tunnel ID` forwards a port of localhost to that cluster. It sets $ID_TUNNEL to its URL.
// With `tunnel ID closed`, nothing listens there any more.
func (w *world) tunnel(args []string) {
	c := w.find(args[0])
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.ts.Check(err)
	w.ts.Defer(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go forward(client, c.Addr)
		}
	}()
	w.ts.Setenv(c.id+"_TUNNEL", fmt.Sprintf("https://localhost:%d", listener.Addr().(*net.TCPAddr).Port))
	if slices.Contains(args[1:], "closed") {
		w.ts.Check(listener.Close())
	}
}

// forward ends when either side hangs up. The client reports any failure.
func forward(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
