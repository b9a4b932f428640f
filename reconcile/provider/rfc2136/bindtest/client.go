package bindtest

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider/internal/testserver"
	"github.com/zonegate/zonegate/zones/record"
)

const requestTimeout = 30 * time.Second

// Transfer returns every record of a zone, with the SOA first and only once.
func (s *Server) Transfer(zone record.Name) ([]dns.RR, error) {
	transfer := dns.Transfer{TsigSecret: s.secrets(), DialTimeout: requestTimeout, ReadTimeout: requestTimeout}
	envelopes, err := transfer.In(s.sign(new(dns.Msg).SetAxfr(zone.FQDN())), s.Addr)
	if err != nil {
		return nil, err
	}
	var rrs []dns.RR
	for envelope := range envelopes {
		rrs, err = append(rrs, envelope.RR...), errors.Join(err, envelope.Error)
	}
	if err != nil {
		return nil, fmt.Errorf("transferring %s: %w", zone, err)
	}
	return rrs[:len(rrs)-1], nil
}

// Sets is Transfer as sorted record sets, without the SOA and the apex NS.
func (s *Server) Sets(zone record.Name) ([]record.Set, error) {
	rrs, err := s.Transfer(zone)
	return record.SetsFromRRs(rrs, zone), err
}

// Query returns the canonical values that a resolver gets for a name and type, or none.
func (s *Server) Query(name record.Name, typ record.Type) ([]string, error) {
	return testserver.Query(s.Addr, name, typ)
}

// Add adds records, given as lines of a zone file, in one update. The default TTL is 300.
func (s *Server) Add(zone record.Name, lines ...string) error {
	parser := dns.NewZoneParser(strings.NewReader("$TTL 300\n"+strings.Join(lines, "\n")+"\n"), zone.FQDN(), "")
	update := new(dns.Msg).SetUpdate(zone.FQDN())
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		update.Insert([]dns.RR{rr})
	}
	if err := parser.Err(); err != nil {
		return err
	}
	_, err := s.exchange(update)
	return err
}

// Remove deletes the set with the given full name and type.
func (s *Server) Remove(zone, name record.Name, typ record.Type) error {
	update := new(dns.Msg).SetUpdate(zone.FQDN())
	update.RemoveRRset([]dns.RR{&dns.ANY{Hdr: dns.RR_Header{Name: name.FQDN(), Rrtype: dns.StringToType[string(typ)]}}})
	_, err := s.exchange(update)
	return err
}

func (s *Server) exchange(request *dns.Msg) (*dns.Msg, error) {
	client := dns.Client{Net: "tcp", Timeout: requestTimeout, TsigSecret: s.secrets()}
	reply, _, err := client.Exchange(s.sign(request), s.Addr)
	if err != nil {
		return nil, err
	}
	if reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError {
		return nil, fmt.Errorf("BIND answered %s", dns.RcodeToString[reply.Rcode])
	}
	return reply, nil
}

func (s *Server) sign(request *dns.Msg) *dns.Msg {
	return request.SetTsig(s.KeyName+".", s.Algorithm+".", 300, time.Now().Unix())
}

func (s *Server) secrets() map[string]string { return map[string]string{s.KeyName + ".": s.Secret} }
