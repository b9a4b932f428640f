package cloudflare

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

var (
	// sharedSpace is the range of carrier-grade NAT (RFC 6598), which Cloudflare counts as private.
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10")
	// ownResolvers are Cloudflare's public resolvers, which people try as placeholders.
	ownResolvers = []netip.Addr{netip.MustParseAddr("1.1.1.1"), netip.MustParseAddr("1.0.0.1")}

	// Cloudflare does not proxy a CNAME to these hosts, or to any name below these domains. They serve mail keys and
	// proofs of ownership, which the proxy would hide.
	unproxiableHosts   = []record.Name{"dkim.amazonses.com", "dkim.infusionmail.com", "dkim2.mcsv.net", "dkim3.mcsv.net", "zmverify.zoho.com"}
	unproxiableDomains = []record.Name{"acm-validations.aws", "dkim.amazonses.com", "dkim.intercom.io", "onmicrosoft.com"}
)

// checkProxied says why a set cannot be behind the proxy. The set may have taken the proxy from what is live, so the
// advice is to turn it off, which removing the key would not do.
func checkProxied(set *record.Set, terms zoneTerms) error {
	if !set.Type.IsAddress() {
		return fmt.Errorf("proxies only A, AAAA, CNAME and ALIAS records, not %s", set.Type)
	}
	const advice = "give the record proxied: false"
	for _, value := range set.Values {
		if host, isHost := record.Target(set.Type, value); isHost {
			if slices.Contains(unproxiableHosts, host) || slices.ContainsFunc(unproxiableDomains, host.Below) {
				return fmt.Errorf("does not proxy a %s to %s; %s", set.Type, host, advice)
			}
			continue
		}
		address, err := netip.ParseAddr(value)
		switch {
		case err != nil:
			return fmt.Errorf("cannot take %.80q: %w", value, err)
		case isPrivate(address) && !terms.privateOrigins:
			return fmt.Errorf("cannot proxy the private address %s; %s, or a public address", address, advice)
		case !address.IsGlobalUnicast() || slices.Contains(ownResolvers, address):
			return fmt.Errorf("cannot proxy the address %s; %s, or use 192.0.2.1 or 100:: as a placeholder", address, advice)
		}
	}
	return nil
}

func isPrivate(address netip.Addr) bool { return address.IsPrivate() || sharedSpace.Contains(address) }

// proxiesPrivateAddress reports whether the listing shows that the zone may proxy private addresses. Some Enterprise
// zones may, through a tunnel, and the zone look-up does not say which.
func (l listing) proxiesPrivateAddress() bool {
	for _, it := range l {
		if !it.Proxied {
			continue
		}
		if address, err := netip.ParseAddr(it.Content); err == nil && isPrivate(address) {
			return true
		}
	}
	return false
}
