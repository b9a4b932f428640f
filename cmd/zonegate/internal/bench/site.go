//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

// site is a BIND, and a directory with Zonegate's configuration for it.
type site struct {
	*bindtest.Server
	dir, host, port, key string
}

// newSite starts a BIND. The caller stops it.
func (b *bench) newSite(zones ...bindtest.Zone) site {
	s := site{dir: must(os.MkdirTemp(b.dir, "site"))}
	s.Server = must(bindtest.Launch(must(os.MkdirTemp(s.dir, "bind")), bindtest.Config{Zones: zones}))
	s.host, s.port, _ = net.SplitHostPort(s.Addr)
	s.key = s.Algorithm + ":" + s.KeyName + ":" + s.Secret
	write(s.dir+"/tsig", s.Secret)
	write(s.dir+"/config.yaml", "owner: bench\n"+s.providers())
	return s
}

// providers is the configuration's section with the provider "bind".
func (s site) providers() string {
	return fmt.Sprintf("providers:\n  bind: {type: rfc2136, server: %q, tsig: {name: %s, secret: {file: %q}}}\n", s.Addr, s.KeyName, s.dir+"/tsig")
}

func (s site) answers(name record.Name, address string) bool {
	return slices.Equal(must(s.Query(name, record.A)), []string{address})
}

func (s site) serial(zone record.Name) uint32 { return must(s.Transfer(zone))[0].(*dns.SOA).Serial }

// expectZone fails unless the zone holds exactly the entries, and so many TXT sets that claim one for
// Zonegate or external-dns.
func (s site) expectZone(zone record.Name, all []entry, claims int) {
	missing := make(map[entry]bool, len(all))
	for _, e := range all {
		missing[e] = true
	}
	found := 0
	for _, set := range must(s.Sets(zone)) {
		value := strings.Join(set.Values, " ")
		if strings.Contains(value, "v=zonegate1 owner=bench ") || strings.Contains(value, "external-dns/owner=bench,") {
			found++
			continue
		}
		live := entry{label: strings.TrimSuffix(string(set.Name), "."+string(zone)), typ: set.Type, value: value}
		expect(missing[live] && set.TTL == ttl, "%s holds %v, which nothing asked for", zone, set)
		delete(missing, live)
	}
	expect(len(missing) == 0, "%s lacks %d of its %d sets", zone, len(missing), len(all))
	expect(found == claims, "%s has %d ownership records, and should have %d", zone, found, claims)
}

func write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
}

func writeFiles(dir string, files map[string]string) {
	for path, text := range files {
		write(filepath.Join(dir, path), text)
	}
}
