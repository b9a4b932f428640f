package wanip

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/pion/stun/v3"

	"github.com/zonegate/zonegate/render/wanip/wantest"
)

const home, other, home6 = "203.0.113.7", "198.51.100.9", "2001:db8::7"

func start(t *testing.T, newServer func(netip.Addr) (*wantest.Server, error), addr string) *wantest.Server {
	t.Helper()
	server, err := newServer(netip.MustParseAddr(addr))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func replying(t *testing.T, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, body) })
}

func detector(t *testing.T, quorum int, urls ...string) *Detector {
	t.Helper()
	d, err := New(Options{Detectors: urls, Quorum: quorum})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// expect takes an address, or else a part of the error.
func expect(t *testing.T, d *Detector, family Family, want string) {
	t.Helper()
	got, err := d.Detect(t.Context(), family)
	if addr, parseErr := netip.ParseAddr(want); parseErr == nil {
		if got != addr || err != nil {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	} else if got.IsValid() || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, %v; want an error with %q and no secret", got, err, want)
	}
}

func TestParseAddr(t *testing.T) {
	for text, want := range map[string]string{
		" 203.0.113.7\r\n": home, "::ffff:203.0.113.7": home, "2001:DB8:0::7": home6, "100.128.0.1": "100.128.0.1",
	} {
		if got, err := ParseAddr(text); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for want, texts := range map[string][]string{
		"not an IP":     {"", "<b>203.0.113.7</b>", home + " " + other, home + ":80", home + "/32", "203.0.113.07", "2001:db8::1%eth0"},
		"private":       {"10.0.0.1", "172.16.0.1", "192.168.1.1", "fd00::1", "::ffff:10.0.0.1"},
		"loopback":      {"127.0.0.2", "::1"},
		"link-local":    {"169.254.1.1", "fe80::1"},
		"carrier-grade": {"100.64.0.0", "100.127.255.255", "::ffff:100.64.0.1"},
		"multicast":     {"224.0.0.1", "ff02::1"},
		"unspecified":   {"0.0.0.0", "::"},
		"reserved":      {"255.255.255.255", "0.1.2.3", "192.0.0.2", "198.18.0.1", "64:ff9b::1", "fec0::1"},
	} {
		for _, text := range texts {
			if got, err := ParseAddr(text); got.IsValid() || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
			}
		}
	}
}

func TestNewRefuses(t *testing.T) {
	for _, c := range []struct {
		detectors string
		quorum    int
		want      string
	}{
		{"", 0, "no detectors"},
		{"https://a.test", 2, "quorum is 2"},
		{"https://a.test", -1, "quorum is -1"},
		{"a.test", 1, "neither"},
		{"https://u:s3cret@a.test/%zz", 1, "neither"},
		{"https:///x", 1, "needs a host"},
		{"https://a.test:70000", 1, "port"},
		{"stun:a.test", 1, "stun:host:port"},
		{"stun://a.test:3478", 1, "stun:host:port"},
		{"stun:s3cret@a.test:3478", 1, "stun:host:port"},
		{"https://a.test https://u:s3cret@A.test:443/?key=s3cret", 1, "vote twice"},
		{"stun:[2001:db8::1]:3478 stun:[2001:DB8:0::1]:03478", 1, "vote twice"},
	} {
		_, err := New(Options{Detectors: strings.Fields(c.detectors), Quorum: c.quorum})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want %q", c.detectors, err, c.want)
		}
	}
}

func TestVotes(t *testing.T) {
	for _, c := range []struct {
		quorum  int
		replies []string
		want    string
	}{
		{2, []string{other, home, home + "\n"}, home},
		{2, []string{"<html>" + other + "</html>", home, home}, home},
		{2, []string{"10.0.0.1", "10.0.0.1", "10.0.0.1", home, home}, home},
		{2, []string{other, other, home, home, home}, home},
		{2, []string{"100.64.0.1", "100.64.0.1", home}, "carrier-grade"},
		{2, []string{home, other}, "said " + other},
		{2, []string{home, home, other, other}, "split"},
		{1, []string{home, other}, "split"},
		{0, []string{home, home, "", ""}, "quorum of 3"},
		{1, []string{home6}, "not an IPv4"},
		{1, []string{home + strings.Repeat(" ", maxReply) + "x"}, "over 256 bytes"},
	} {
		var urls []string
		for _, reply := range c.replies {
			urls = append(urls, replying(t, reply))
		}
		expect(t, detector(t, c.quorum, urls...), IPv4, c.want)
	}
}

func TestFollowsTheAddress(t *testing.T) {
	web, udp := start(t, wantest.NewHTTP, home), start(t, wantest.NewSTUN, home)
	d := detector(t, 2, web.URL, udp.URL)
	set := func(addr netip.Addr) { web.Set(addr); udp.Set(addr) }
	expect(t, d, IPv4, home)
	set(netip.MustParseAddr(home6))
	expect(t, d, IPv6, home6)
	set(netip.MustParseAddr("192.168.0.1"))
	expect(t, d, IPv4, udp.URL+": 192.168.0.1 is a private")
	set(netip.Addr{})
	expect(t, d, IPv4, "HTTP status 503; "+udp.URL+": the answer is a STUN Binding error")
	expect(t, d, 0, "not an address family")
	if web.Requests() != 4 || udp.Requests() < 4 {
		t.Errorf("got %d and %d requests, want 4", web.Requests(), udp.Requests())
	}
}

func TestNamedHostIsDialledOverTheFamily(t *testing.T) {
	named := func(url string) string { return strings.Replace(url, "127.0.0.1", "localhost", 1) }
	server := start(t, wantest.NewHTTP, home)
	d := detector(t, 1, named(server.URL))
	expect(t, d, IPv4, home)
	server.Set(netip.MustParseAddr(home6))
	if got, err := d.Detect(t.Context(), IPv6); err == nil { // it listens on IPv4 only
		t.Errorf("got %s over IPv4", got)
	}
}

func TestBadHTTPAnswers(t *testing.T) {
	good := start(t, wantest.NewHTTP, home)
	for want, handler := range map[string]http.HandlerFunc{
		"status 302":        func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, good.URL, http.StatusFound) },
		"not an IP address": func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.URL) },
		"EOF":               func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"ended early": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "12")
			_, _ = fmt.Fprint(w, home)
		},
		"malformed": func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = fmt.Fprintf(conn, "%s\r\n\r\n", r.URL)
			_ = conn.Close()
		},
	} {
		url := strings.Replace(serve(t, handler), "//", "//user:s3cret@", 1) + "/ip?key=s3cret"
		expect(t, detector(t, 1, url), IPv4, want)
	}
}

func TestSilentDetectors(t *testing.T) {
	web := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	udp := scriptedSTUN(t, func(int, *stun.Message) [][]byte { return nil })
	d := detector(t, 1, web, udp)
	d.timeout = 50 * time.Millisecond
	expect(t, d, IPv4, web+": no answer in time; "+udp+": no answer in time")

	d = detector(t, 1, web, udp, replying(t, home))
	d.timeout = time.Second
	expect(t, d, IPv4, home)

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if got, err := d.Detect(ctx, IPv4); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a count that was cut short gave %v, %v", got, err)
	}
}

func scriptedSTUN(t *testing.T, answers func(count int, request *stun.Message) [][]byte) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for count := 1; ; count++ {
			buffer, request := make([]byte, 1500), new(stun.Message)
			size, from, err := conn.ReadFrom(buffer)
			if err != nil || stun.Decode(buffer[:size], request) != nil {
				return
			}
			for _, answer := range answers(count, request) {
				_, _ = conn.WriteTo(answer, from)
			}
		}
	}()
	return "stun:" + conn.LocalAddr().String()
}

func TestSTUNRetransmitsAndSkipsStrays(t *testing.T) {
	success := func(id stun.Setter, addr string) []byte {
		return stun.MustBuild(id, stun.BindingSuccess, &stun.XORMappedAddress{IP: net.ParseIP(addr)}).Raw
	}
	expect(t, detector(t, 1, scriptedSTUN(t, func(count int, request *stun.Message) [][]byte {
		if count == 1 {
			return [][]byte{[]byte("noise"), success(stun.TransactionID, other)}
		}
		return [][]byte{success(request, home)}
	})), IPv4, home)
}

func TestSTUNShortAddress(t *testing.T) {
	expect(t, detector(t, 1, scriptedSTUN(t, func(_ int, request *stun.Message) [][]byte {
		short := stun.RawAttribute{Type: stun.AttrXORMappedAddress, Value: []byte{0, 1, 0, 0, 203 ^ 0x21, 0x12}}
		return [][]byte{stun.MustBuild(request, stun.BindingSuccess, short).Raw}
	})), IPv4, "no whole")
}
