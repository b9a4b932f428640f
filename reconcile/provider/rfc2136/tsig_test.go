package rfc2136

import (
	"slices"
	"testing"
	"time"

	"github.com/miekg/dns"
)

func TestShortCutAcceptsOnlyWhatTheLibraryDoes(t *testing.T) {
	const key, prior = "c2VjcmV0", "00112233"
	now := time.Now()
	message := new(dns.Msg).SetAxfr("example.com.")
	message.Answer = []dns.RR{&dns.TXT{Hdr: dns.RR_Header{Name: "a.example.com.", Rrtype: dns.TypeTXT, Class: dns.ClassINET}, Txt: []string{"text"}}}
	message.Id = 7
	wire, _, err := dns.TsigGenerate(message.SetTsig("key.", dns.HmacSHA256, fudge, now.Unix()), key, prior, true)
	if err != nil {
		t.Fatal(err)
	}
	accepts := func(wire []byte, key, prior string, now time.Time) bool {
		var reply dns.Msg
		return reply.Unpack(wire) == nil && reply.IsTsig() != nil && continuesChain(wire, reply.IsTsig(), key, prior, now)
	}
	if !accepts(wire, key, prior, now) {
		t.Error("a sound signature is not accepted")
	}
	if accepts(wire, "b3RoZXI=", prior, now) || accepts(wire, key, "00112234", now) ||
		accepts(wire, key, prior, now.Add(time.Hour)) || accepts(wire, key, prior, now.Add(-time.Hour)) {
		t.Error("another key, chain or time is accepted")
	}
	for bit := range 8 * len(wire) {
		damaged := slices.Clone(wire)
		damaged[bit/8] ^= 1 << (bit % 8)
		if accepts(damaged, key, prior, now) && dns.TsigVerify(damaged, key, prior, true) != nil {
			t.Errorf("accepted with bit %d flipped", bit)
		}
	}
}
