package wanip

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/render/wanip/wantest"
)

// internet is a resolver on loopback, and the detectors that it names. Each is really reached over its own family.
type internet struct {
	t        *testing.T
	resolver *net.Resolver

	mu    sync.Mutex
	hosts map[string]host
}

// host is what the resolver says about a name. It answers SERVFAIL for the type in failing.
type host struct {
	a, aaaa string
	failing uint16
}

func newInternet(t *testing.T) *internet {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback")
	}
	_ = probe.Close()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	n := &internet{t: t, hosts: map[string]host{}}
	n.resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", conn.LocalAddr().String())
	}}
	go func() { _ = dns.ActivateAndServe(nil, conn, n) }()
	return n
}

func (n *internet) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	question, reply := query.Question[0], new(dns.Msg).SetReply(query)
	reply.RecursionAvailable = true
	n.mu.Lock()
	found, exists := n.hosts[strings.TrimSuffix(question.Name, ".")]
	n.mu.Unlock()
	header := dns.RR_Header{Name: question.Name, Rrtype: question.Qtype, Class: dns.ClassINET}
	switch {
	case !exists:
		reply.Rcode = dns.RcodeNameError
	case question.Qtype == found.failing:
		reply.Rcode = dns.RcodeServerFailure
	case question.Qtype == dns.TypeA && found.a != "":
		reply.Answer = []dns.RR{&dns.A{Hdr: header, A: net.ParseIP(found.a)}}
	case question.Qtype == dns.TypeAAAA && found.aaaa != "":
		reply.Answer = []dns.RR{&dns.AAAA{Hdr: header, AAAA: net.ParseIP(found.aaaa)}}
	}
	_ = w.WriteMsg(reply)
}

func (n *internet) publish(name string, h host) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hosts[name] = h
}

// serve starts a detector of the family that reports an address, and returns its URL with the name in it.
func (n *internet) serve(name string, family Family, protocol func(netip.Addr, netip.Addr) (*wantest.Server, error), reported string) (string, *wantest.Server) {
	loopback, literal, h := "127.0.0.1", "127.0.0.1", host{a: "127.0.0.1"}
	if family == IPv6 {
		loopback, literal, h = "::1", "[::1]", host{aaaa: "::1"}
	}
	server := start(n.t, func(addr netip.Addr) (*wantest.Server, error) { return protocol(netip.MustParseAddr(loopback), addr) }, reported)
	n.publish(name, h)
	return strings.Replace(server.URL, literal, name, 1), server
}

func (n *internet) detector(options Options) *Detector {
	d, err := New(options)
	if err != nil {
		n.t.Fatal(err)
	}
	d.resolver = n.resolver
	return d
}

// twoOfEach starts a.test and b.test, which have only IPv4, and c.test and d.test, which have only IPv6.
func (n *internet) twoOfEach() ([]string, []*wantest.Server) {
	urls, servers := make([]string, 4), make([]*wantest.Server, 4)
	urls[0], servers[0] = n.serve("a.test", IPv4, wantest.NewHTTPOn, home)
	urls[1], servers[1] = n.serve("b.test", IPv4, wantest.NewSTUNOn, home)
	urls[2], servers[2] = n.serve("c.test", IPv6, wantest.NewHTTPOn, home6)
	urls[3], servers[3] = n.serve("d.test", IPv6, wantest.NewSTUNOn, home6)
	return urls, servers
}

func TestOneListServesBothFamilies(t *testing.T) {
	n := newInternet(t)
	urls, servers := n.twoOfEach()
	for _, quorum := range []int{0, 2} {
		d := n.detector(Options{Detectors: urls, Quorum: quorum})
		expect(t, d, IPv4, home)
		expect(t, d, IPv6, home6)
	}
	expect(t, n.detector(Options{Detectors: urls, Quorum: 3}), IPv6, "the quorum is 3, but only 2 of the detectors can serve IPv6")
	expect(t, n.detector(Options{Detectors: urls[:2]}), IPv6, "none of the detectors serves IPv6")
	expect(t, n.detector(Options{Detectors: urls[:3]}), IPv6, home6)

	// On a site with one family, the other's detectors cannot be reached at all.
	servers[0].Close()
	servers[1].Close()
	d := n.detector(Options{Detectors: urls})
	expect(t, d, IPv6, home6)
	expect(t, d, IPv4, "no IPv4 address reached the quorum of 2")
}

func TestFailureDoesNotLowerTheQuorum(t *testing.T) {
	for name, fail := range map[string]func(*internet, *wantest.Server){
		"it refuses connections":    func(_ *internet, s *wantest.Server) { s.Close() },
		"it answers with an error":  func(_ *internet, s *wantest.Server) { s.Set(netip.Addr{}) },
		"it sees a private address": func(_ *internet, s *wantest.Server) { s.Set(netip.MustParseAddr("10.0.0.1")) },
		"its name has no address":   func(n *internet, _ *wantest.Server) { n.publish("c.test", host{}) },
		"its name is blocked":       func(n *internet, _ *wantest.Server) { n.publish("c.test", host{a: "0.0.0.0"}) },
		"its AAAA lookup fails": func(n *internet, _ *wantest.Server) {
			n.publish("c.test", host{a: "127.0.0.1", failing: dns.TypeAAAA})
		},
		"its A lookup fails": func(n *internet, _ *wantest.Server) { n.publish("c.test", host{failing: dns.TypeA}) },
		"it has both families and is down": func(n *internet, s *wantest.Server) {
			n.publish("c.test", host{a: "127.0.0.1", aaaa: "::1"})
			s.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newInternet(t)
			urls, servers := n.twoOfEach()
			fail(n, servers[2])
			expect(t, n.detector(Options{Detectors: urls}), IPv6, "no IPv6 address reached the quorum of 2")
		})
	}
}

func TestDetectorThatHasServedAFamilyNeverAbstains(t *testing.T) {
	n := newInternet(t)
	urls, _ := n.twoOfEach()
	d := n.detector(Options{Detectors: urls})
	expect(t, d, IPv6, home6)
	n.publish("c.test", host{a: "127.0.0.1"}) // as when a health check withdraws the AAAA
	expect(t, d, IPv6, "no IPv6 address reached the quorum of 2")
}

func TestIPv4DetectorsBehindNAT64Abstain(t *testing.T) {
	n := newInternet(t)
	urls, _ := n.twoOfEach()
	aURL, a := n.serve("a.test", IPv6, wantest.NewHTTPOn, other)
	bURL, b := n.serve("b.test", IPv6, wantest.NewSTUNOn, other)
	d := n.detector(Options{Detectors: []string{aURL, bURL, urls[2], urls[3]}})
	expect(t, d, IPv6, home6)
	// Their outage does not raise the quorum of a family that they never served.
	a.Close()
	b.Close()
	expect(t, d, IPv6, home6)
}

func TestPublicLiteralOfTheOtherFamilyAbstains(t *testing.T) {
	// With a context that has ended, nothing can be sent to these addresses.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for text, family := range map[string]Family{"stun:192.0.2.1:3478": IPv6, "https://[2001:db8::1]/ip": IPv4} {
		d := detector(t, 0, text)
		if votes := d.panels[family].poll(ctx, d.resolver); !votes[0].abstains {
			t.Errorf("%s for %s: got %+v", text, family, votes[0])
		}
		if votes := d.panels[family.other()].poll(ctx, d.resolver); votes[0].abstains {
			t.Errorf("%s abstains for its own family", text)
		}
	}
}

func TestEachFamilyHasItsOwnListAndQuorum(t *testing.T) {
	n := newInternet(t)
	urls, servers := n.twoOfEach()
	d := n.detector(Options{Detectors: urls[:2], Quorum: 1, IPv6Detectors: urls[2:]})
	expect(t, d, IPv4, home)
	expect(t, d, IPv6, home6)
	servers[0].Close()
	servers[2].Close()
	expect(t, d, IPv4, home)
	expect(t, d, IPv6, "quorum of 2")

	d = n.detector(Options{IPv6Detectors: urls[2:], IPv6Quorum: 1})
	expect(t, d, IPv6, home6)
	if got, err := d.Detect(t.Context(), IPv4); !errors.Is(err, ErrNoDetectors) {
		t.Errorf("with only IPv6 detectors, IPv4 gave %v, %v", got, err)
	}
	_, err := New(Options{Detectors: urls, IPv6Detectors: urls[2:], IPv6Quorum: 3})
	if !strings.Contains(fmt.Sprint(err), "for IPv6, the quorum is 3") {
		t.Errorf("got %v", err)
	}
}
