package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

// pageExample returns the YAML block of a page of the manual whose first line begins with start.
func pageExample(t testing.TB, page, start string) string {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(fileText(filepath.Join(moduleRoot, "docs", page)), -1) {
		if strings.HasPrefix(block[1], start) {
			return block[1]
		}
	}
	t.Fatalf("%s has no example that begins with %q", page, start)
	return ""
}

// replaced replaces each old text with the new one after it, and fails the test if one is not there.
func replaced(t testing.TB, text string, oldNew ...string) string {
	t.Helper()
	for pair := range slices.Chunk(oldNew, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%q is not in:\n%s", pair[0], text)
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// solve does what cert-manager's RFC 2136 solver does: one signed update over UDP, with no prerequisite, for one value with
// a TTL of 60. The edit is (*dns.Msg).Insert to present the value, and (*dns.Msg).Remove to clean it up.
func (r *rig) solve(edit func(*dns.Msg, []dns.RR), zone, name record.Name, key string) {
	r.Helper()
	update := new(dns.Msg).SetUpdate(zone.FQDN())
	edit(update, []dns.RR{&dns.TXT{Hdr: dns.RR_Header{Name: name.FQDN(), Rrtype: dns.TypeTXT, Class: dns.ClassINET, Ttl: 60}, Txt: []string{key}}})
	keyName := dns.Fqdn(r.bind.KeyName)
	update.SetTsig(keyName, dns.Fqdn(r.bind.Algorithm), 300, time.Now().Unix())
	client := dns.Client{TsigSecret: map[string]string{keyName: r.bind.Secret}, Timeout: time.Minute}
	reply, _, err := client.Exchange(update, r.bind.Addr)
	r.check(err)
	if reply.Rcode != dns.RcodeSuccess {
		r.Fatalf("the solver's update got %s", dns.RcodeToString[reply.Rcode])
	}
}

// certificateRig serves the two zones of docs/certificates.md: example.com is shared, and example.org exclusive.
type certificateRig struct {
	*rig
	policy string
}

var certificateZones = []record.Name{"example.com", "example.org"}

func newCertificateRig(t *testing.T) *certificateRig {
	r := newRig(t, bindtest.Config{Zones: []bindtest.Zone{{Name: "example.com"}, {Name: "example.org"}}})
	r.config = replaced(t, r.config, "  local:", "  bind:")
	r.check(os.Mkdir(filepath.Join(r.dir, "zones"), 0o755))
	return &certificateRig{rig: r, policy: pageExample(t, "certificates.md", "# zones/_policy.yaml")}
}

// apply makes both zones have the records, and returns all that the program printed.
func (r *certificateRig) apply(records string) string {
	r.Helper()
	putFile(r.T, filepath.Join(r.dir, "zones/_policy.yaml"), r.policy)
	putFile(r.T, filepath.Join(r.dir, "zones/team-a.yaml"), fmt.Sprintf("zones: {example.com: {records: [%[1]s]}, example.org: {records: [%[1]s]}}", records))
	p := r.start("command", "apply", "--yes")
	if exit := p.wait(); exit != 0 {
		r.Fatalf("apply: exit %d", exit)
	}
	return fileText(p.stdout) + fileText(p.stderr)
}

func wwwAt(address string) string { return "{name: www, type: A, value: " + address + "}" }

func TestSolverBesideZonegate(t *testing.T) {
	r := newCertificateRig(t)
	r.apply(wwwAt("192.0.2.1") + ", {name: old, type: A, value: 192.0.2.9}")
	present, cleanUp := (*dns.Msg).Insert, (*dns.Msg).Remove
	// A certificate for a host and its wildcard has two challenges at one name.
	for i, step := range []struct {
		edit func(*dns.Msg, []dns.RR)
		key  string
		want []string
	}{
		{present, "host", []string{"host"}},
		{present, "wildcard", []string{"host", "wildcard"}},
		{cleanUp, "host", []string{"wildcard"}},
		{cleanUp, "wildcard", nil},
	} {
		for _, zone := range certificateZones {
			r.solve(step.edit, zone, "_acme-challenge."+zone, step.key)
			r.solve(step.edit, zone, "_acme-challenge.www."+zone, step.key)
		}
		address := fmt.Sprint("192.0.2.", i+2)
		if output := r.apply(wwwAt(address)); strings.Contains(output, "_acme-challenge") || strings.Contains(output, "warning") {
			t.Errorf("step %d: the solver's records are not passed over in silence:\n%s", i, output)
		}
		for _, zone := range certificateZones {
			r.wantDNS("www."+zone, record.A, address)
			r.wantDNS("old."+zone, record.A)
			r.wantDNS("_acme-challenge."+zone, record.TXT, step.want...)
			r.wantDNS("_acme-challenge.www."+zone, record.TXT, step.want...)
		}
	}
}

func TestExclusiveZoneDeletesAChallengeThatItDoesNotIgnore(t *testing.T) {
	r := newCertificateRig(t)
	r.policy = replaced(t, r.policy, "    ignore: [{label: _acme-challenge}]\n", "")
	for _, zone := range certificateZones {
		r.solve((*dns.Msg).Insert, zone, "_acme-challenge.www."+zone, "key")
	}
	wantText(t, r.apply(wwwAt("192.0.2.1")), "{label: _acme-challenge")
	r.wantDNS("_acme-challenge.www.example.com", record.TXT, "key")
	r.wantDNS("_acme-challenge.www.example.org", record.TXT)
}

func TestChallengeCNAMEBesideIgnoredTXT(t *testing.T) {
	r := newCertificateRig(t)
	r.policy = replaced(t, r.policy, "{label: _acme-challenge}", "{label: _acme-challenge, types: [TXT]}")
	r.solve((*dns.Msg).Insert, "example.org", "_acme-challenge.www.example.org", "key")
	r.apply(wwwAt("192.0.2.1") + ", {name: _acme-challenge.shop, type: CNAME, value: shop.acme.example.net}")
	r.wantDNS("_acme-challenge.shop.example.org", record.CNAME, "shop.acme.example.net.")
	r.wantDNS("_acme-challenge.www.example.org", record.TXT, "key")
}

func TestSolverBesideZonegateAtGandi(t *testing.T) {
	r := newCertificateRig(t)
	gandi := ganditest.NewServer(ganditest.Options{Token: "gandi-token"})
	defer gandi.Close()
	t.Setenv("GANDI_TOKEN", "gandi-token")
	r.config += fmt.Sprintf("  gandi: {type: gandi, url: %q, token: {env: GANDI_TOKEN}}\n", gandi.URL)
	r.policy = replaced(t, r.policy, "[bind]", "[gandi]")
	for _, zone := range certificateZones {
		gandi.Put(string(zone), ganditest.Record{Name: "_acme-challenge.www", Type: "TXT", TTL: 300, Values: []string{`"key"`}})
	}
	r.apply(wwwAt("192.0.2.1"))
	for _, zone := range certificateZones {
		wantText(t, fmt.Sprint(gandi.Records(string(zone))), "_acme-challenge.www", `"key"`, "192.0.2.1")
	}
}
