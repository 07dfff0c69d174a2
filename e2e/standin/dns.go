// Package standin holds the servers that take the place of DNS, a certificate
// authority, a cluster and AWS in the tests and the demo. They speak the real
// protocols, so the real clients can be pointed at them.
package standin

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/miekg/dns"
)

// DNS is a name server that knows only the names it is given.
type DNS struct {
	server *dns.Server

	mu    sync.Mutex
	names map[string]record
	delay time.Duration
}

type record struct {
	ip     netip.Addr
	fail   bool
	silent bool
}

// NewDNS serves over UDP on addr, such as "127.0.0.1:0". It is ready on return.
func NewDNS(addr string) (*DNS, error) {
	conn, err := net.ListenPacket("udp", addr)
	if err != nil {
		return nil, fmt.Errorf("start the DNS stand-in: %w", err)
	}
	started := make(chan error, 2)
	d := &DNS{names: map[string]record{}}
	d.server = &dns.Server{
		PacketConn:        conn,
		Handler:           dns.HandlerFunc(d.answer),
		NotifyStartedFunc: func() { started <- nil },
	}
	go func() { started <- d.server.ActivateAndServe() }()
	if err := <-started; err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("start the DNS stand-in: %w", err)
	}
	return d, nil
}

// Addr is the host:port that the server listens on.
func (d *DNS) Addr() string { return d.server.PacketConn.LocalAddr().String() }

// Set makes name resolve to ip.
func (d *DNS) Set(name string, ip netip.Addr) { d.put(name, record{ip: ip}) }

// Fail makes every question about name get SERVFAIL, until Set or Remove.
func (d *DNS) Fail(name string) { d.put(name, record{fail: true}) }

// Ignore leaves every question about name unanswered, until Set or Remove.
func (d *DNS) Ignore(name string) { d.put(name, record{silent: true}) }

// Remove makes name get NXDOMAIN.
func (d *DNS) Remove(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.names, dns.CanonicalName(name))
}

// Delay holds back every answer from now on, each by itself.
func (d *DNS) Delay(delay time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.delay = delay
}

// Close stops the server.
func (d *DNS) Close() {
	// Shutdown fails only when the server has stopped already.
	_ = d.server.Shutdown()
}

func (d *DNS) put(name string, r record) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.names[dns.CanonicalName(name)] = r
}

func (d *DNS) answer(w dns.ResponseWriter, request *dns.Msg) {
	// The server has already rejected requests without exactly one question.
	question := request.Question[0]
	d.mu.Lock()
	r, known := d.names[dns.CanonicalName(question.Name)]
	delay := d.delay
	d.mu.Unlock()
	time.Sleep(delay)

	reply := new(dns.Msg).SetReply(request)
	// Go's resolver takes an empty answer without these for a lame referral.
	reply.Authoritative, reply.RecursionAvailable = true, true
	header := dns.RR_Header{Name: question.Name, Rrtype: question.Qtype, Class: dns.ClassINET}
	switch {
	case !known:
		reply.Rcode = dns.RcodeNameError
	case r.silent:
		return
	case r.fail:
		reply.Rcode = dns.RcodeServerFailure
	case question.Qtype == dns.TypeA && r.ip.Is4():
		reply.Answer = []dns.RR{&dns.A{Hdr: header, A: r.ip.AsSlice()}}
	case question.Qtype == dns.TypeAAAA && r.ip.Is6():
		reply.Answer = []dns.RR{&dns.AAAA{Hdr: header, AAAA: r.ip.AsSlice()}}
	}
	// A client that has gone away needs no answer.
	_ = w.WriteMsg(reply)
}

// Dialer looks names up at the DNS server at addr, in place of the system's.
func Dialer(addr string) *net.Dialer {
	return &net.Dialer{Resolver: &net.Resolver{
		PreferGo: true,
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, addr)
		},
	}}
}
