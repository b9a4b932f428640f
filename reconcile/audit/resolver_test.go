package audit

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// misbehaving serves what BIND cannot be made to. A nil reply is not sent.
func misbehaving(t *testing.T, reply func(query *dns.Msg) *dns.Msg) Resolver {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	started := make(chan struct{})
	server := &dns.Server{PacketConn: conn, NotifyStartedFunc: func() { close(started) }, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		if message := reply(query); message != nil {
			_ = w.WriteMsg(message)
		}
	})}
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { _ = server.Shutdown() })
	return NewResolver(netip.MustParseAddrPort(conn.LocalAddr().String()))
}

func recursive(query *dns.Msg, rcode int) *dns.Msg {
	reply := new(dns.Msg).SetRcode(query, rcode)
	reply.RecursionAvailable = true
	return reply
}

var question = record.Key{Name: "host.example.net", Type: record.A}

func TestSilenceIsNoAnswer(t *testing.T) {
	resolver := misbehaving(t, func(*dns.Msg) *dns.Msg { return nil })
	resolver.Timeout = 20 * time.Millisecond
	if answer := resolver.Ask(t.Context(), []record.Key{question})[question]; answer.Err == nil || answer.Missing != "" {
		t.Errorf("got %+v", answer)
	}
}

func TestAnswerToAnotherQuestionIsNoAnswer(t *testing.T) {
	resolver := misbehaving(t, func(query *dns.Msg) *dns.Msg {
		query.Question[0].Name = "other.example.net."
		return recursive(query, dns.RcodeNameError)
	})
	if answer := resolver.Ask(t.Context(), []record.Key{question})[question]; answer.Err == nil {
		t.Errorf("got %+v", answer)
	}
}

func TestPassingFailureAndBadSignatureAreNoFailure(t *testing.T) {
	var queries atomic.Int32
	resolver := misbehaving(t, func(query *dns.Msg) *dns.Msg {
		if queries.Add(1) == 1 || !query.CheckingDisabled {
			return recursive(query, dns.RcodeServerFailure)
		}
		return recursive(query, dns.RcodeSuccess)
	})
	if answer := resolver.Ask(t.Context(), []record.Key{question})[question]; answer != (Answer{}) {
		t.Errorf("got %+v", answer)
	}
}

func TestRateAndBudgetBoundTheQueries(t *testing.T) {
	var queries atomic.Int32
	resolver := misbehaving(t, func(query *dns.Msg) *dns.Msg {
		queries.Add(1)
		return recursive(query, dns.RcodeSuccess)
	})
	// The second query would be due after the budget.
	resolver.Rate, resolver.Budget = 0.01, time.Minute
	var questions []record.Key
	for i := range 500 {
		questions = append(questions, record.Key{Name: record.Name(fmt.Sprintf("h%d.example.net", i)), Type: record.A})
	}
	unasked := 0
	for _, answer := range resolver.Ask(t.Context(), questions) {
		if errors.Is(answer.Err, errNotAsked) {
			unasked++
		}
	}
	if queries.Load() != 1 || unasked != 499 {
		t.Errorf("%d queries were sent and %d were not, want 1 and 499", queries.Load(), unasked)
	}
}
