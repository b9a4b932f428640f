//go:build linux

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// dnsControl measures one command of DNSControl, whose file declares the entries for a zone of the site.
func dnsControl(ctx context.Context, s site, zone record.Name, all []entry, args ...string) cost {
	write(s.dir+"/creds.json", fmt.Sprintf(`{"none": {"TYPE": "NONE"}, "bind": {"TYPE": "AXFRDDNS", "master": %q, "transfer-key": %[2]q, "update-key": %[2]q}}`, s.Addr, s.key))
	records := lines(all, func(e entry) string {
		if e.typ == record.MX {
			preference, host, _ := strings.Cut(e.value, " ")
			return fmt.Sprintf(`, MX(%q, %s, %q)`, e.label, preference, host)
		}
		return fmt.Sprintf(`, %s(%q, %q)`, e.typ, e.label, e.value)
	})
	write(s.dir+"/dnsconfig.js", fmt.Sprintf("D(%q, NewRegistrar(\"none\"), DnsProvider(NewDnsProvider(\"bind\"), 0), DefaultTTL(%d), NAMESERVER(\"ns.invalid.\")\n%s);\n", zone, ttl, records))
	return measure(ctx, s.dir, append([]string{"dnscontrol"}, args...)...)
}

// previewWithDNSControl measures a plan, which must find no change.
func previewWithDNSControl(ctx context.Context, s site, zone record.Name, all []entry) cost {
	return dnsControl(ctx, s, zone, all, "preview", "--expect-no-changes")
}

// pushWithDNSControl measures an apply, after which the zone must hold the entries.
func pushWithDNSControl(ctx context.Context, s site, zone record.Name, all []entry) cost {
	spent := dnsControl(ctx, s, zone, all, "push")
	s.expectZone(zone, all, 0)
	return spent
}
