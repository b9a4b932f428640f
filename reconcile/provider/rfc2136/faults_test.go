package rfc2136_test

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// serve answers one request with each function in turn, on the loopback interface, in ways that BIND cannot be made to.
func serve(t *testing.T, answers ...func(conn *dns.Conn, request *dns.Msg)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for _, answer := range answers {
			accepted, err := listener.Accept()
			if err != nil {
				return
			}
			conn, request := &dns.Conn{Conn: accepted}, new(dns.Msg)
			if wire, err := conn.ReadMsgHeader(nil); err == nil && request.Unpack(wire) == nil {
				answer(conn, request)
			}
			accepted.Close()
		}
	}()
	return listener.Addr().String()
}

type message struct {
	secret  string
	records []string
}

func replyWith(t *testing.T, messages ...message) func(*dns.Conn, *dns.Msg) {
	return func(conn *dns.Conn, request *dns.Msg) {
		mac := request.IsTsig().MAC
		for i, m := range messages {
			reply := new(dns.Msg).SetReply(request)
			for _, line := range m.records {
				rr, _ := dns.NewRR(line)
				reply.Answer = append(reply.Answer, rr)
			}
			wire, err := reply.Pack()
			if m.secret != "" {
				wire, mac, err = dns.TsigGenerate(reply.SetTsig("key.", dns.HmacSHA256, 300, time.Now().Unix()), m.secret, mac, i > 0)
			}
			if err != nil {
				t.Error(err)
			}
			_, _ = conn.Write(wire) // the client may have given up
		}
	}
}

func TestOnlyAWholeSignedTransferCounts(t *testing.T) {
	const key, soa, later, a = "a2V5", "example.test. SOA n. h. 1 1 1 1 1", "example.test. SOA n. h. 2 1 1 1 1", "a.example.test. A 192.0.2.1"
	start := message{key, []string{soa, a}}
	for name, messages := range map[string][]message{
		"whole":          {start, {key, []string{soa}}},
		"no reply":       nil,
		"only the SOA":   {{key, []string{soa}}},
		"ends early":     {start},
		"no opening SOA": {{key, []string{a, soa}}},
		"another serial": {start, {key, []string{later}}},
		"goes on":        {start, {key, []string{soa, a}}},
		"unsigned":       {{"", []string{soa, a, soa}}},
		"unsigned end":   {start, {"", []string{soa}}},
		"wrongly signed": {start, {otherSecret, []string{soa}}},
	} {
		sets, err := open(t, serve(t, replyWith(t, messages...)), "key", key).Read(t.Context(), zone)
		if name == "whole" && len(sets) != 1 || name != "whole" && (sets != nil || !errors.Is(err, provider.ErrUnavailable)) {
			t.Errorf("%s: got %v, %v", name, sets, err)
		}
	}
}

func TestOnlyASignedSuccessCounts(t *testing.T) {
	for secret, want := range map[string]error{"a2V5": nil, "": provider.ErrUnavailable, otherSecret: provider.ErrUnavailable} {
		p := open(t, serve(t, replyWith(t, message{secret: secret})), "key", "a2V5")
		if err := p.Write(t.Context(), zone, []provider.Edit{{After: set("a", record.A, "192.0.2.1")}}); !errors.Is(err, want) {
			t.Errorf("signed with %q: got %v, want %v", secret, err, want)
		}
	}
}

func TestCancelEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	hungUp := make(chan error, 1)
	addr := serve(t, func(conn *dns.Conn, _ *dns.Msg) {
		cancel()
		_ = conn.SetReadDeadline(time.Now().Add(20 * time.Second))
		_, err := conn.ReadMsgHeader(nil)
		hungUp <- err
	})
	if _, err := open(t, addr, "", "").Read(ctx, zone); !errors.Is(err, context.Canceled) || !errors.Is(err, provider.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	if timeout := net.Error(nil); errors.As(<-hungUp, &timeout) && timeout.Timeout() {
		t.Error("the client went on waiting")
	}
}
