package rfc2136

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

// With inline signing, BIND takes an update into an unsigned copy of the zone, answers at once, and then signs the change
// into the copy that it serves. BIND 9.18 overlooks an update that comes while it is signing the one before, and serves it
// only after some later update. So in a signed zone, a write ends when the server's answer for one of its sets has changed.

// signingPatience bounds that wait. The caller's read-back has the last word.
const signingPatience = 20 * time.Second

var signingPause = delay.BackOff{First: 2 * time.Millisecond, Max: 250 * time.Millisecond}

func isZoneKey(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeDNSKEY }

// watchSigning is called before an update of the set with the given key. It returns a function that waits until that
// update is served. A server that does not answer queries is not waited for.
func (p *Provider) watchSigning(ctx context.Context, zone record.Name, key record.Key) (await func()) {
	if signed, _ := p.signed.Load(zone); signed != true {
		return func() {}
	}
	before := p.served(ctx, zone, key)
	return func() {
		ctx, cancel := context.WithTimeout(ctx, signingPatience)
		defer cancel()
		for looks := 1; before != "" && p.served(ctx, zone, key) == before; looks++ {
			if delay.Sleep(ctx, signingPause.After(looks)) != nil {
				return
			}
		}
	}
}

// served returns a text that changes when an update of the set is served, or "" if the server does not tell. It is the answer
// with its signatures, which also tell a set from a wildcard that has the same values. The server has no answer of its own at or
// below a delegation, so there it is the zone's serial. That is second best, since renewed signatures raise it too.
func (p *Provider) served(ctx context.Context, zone record.Name, key record.Key) string {
	query := new(dns.Msg).SetQuestion(key.Name.FQDN(), wireType(key.Type)).SetEdns0(dns.DefaultMsgSize, true)
	reply, err := p.exchange(ctx, query)
	if err != nil || reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError {
		return ""
	}
	if !reply.Authoritative {
		serial, _ := p.Version(ctx, zone) // it is "" after an error
		return serial
	}
	lines := []string{strconv.Itoa(reply.Rcode)}
	for _, rr := range reply.Answer {
		lines = append(lines, rr.String())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
