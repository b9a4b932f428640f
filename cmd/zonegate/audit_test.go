package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/audit"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

// wantAudit runs an audit, and compares its findings and the checks that it could not make. Those begin with "?".
func wantAudit(t *testing.T, exit int, args []string, want ...string) {
	t.Helper()
	stdout, _ := cli(t, exit, "", append([]string{"audit", "--detailed-exitcode", "-o", "json"}, args...)...)
	var doc struct{ Findings, Unchecked []audit.Finding }
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil || doc.Findings == nil {
		t.Fatalf("%v:\n%s", err, stdout)
	}
	var got []string
	for prefix, findings := range map[string][]audit.Finding{"": doc.Findings, "?": doc.Unchecked} {
		for _, f := range findings {
			got = append(got, fmt.Sprintf("%s%s %s %s %s", prefix, f.Code, f.Name.Relative(f.Zone), f.Type, f.Provider))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s\n%s", diff, stdout)
	}
}

// inAuditedZone moves the test into a repository whose zone example.com is at a BIND and in a zone file.
func inAuditedZone(t *testing.T, bind *bindtest.Server, zonePolicy string, records ...string) {
	t.Chdir(t.TempDir())
	t.Setenv("ZONEGATE_CONFIG", "zonegate.yaml")
	t.Setenv("TSIG", bind.Secret)
	putFile(t, "zonegate.yaml", fmt.Sprintf("owner: prod\nproviders:\n  file: {type: zonefile, dir: dns-out}\n"+
		"  bind: {type: rfc2136, server: %q, tsig: {name: zonegate, algorithm: hmac-sha256, secret: {env: TSIG}}}\n", bind.Addr))
	if err := os.Mkdir("zones", 0o700); err != nil {
		t.Fatal(err)
	}
	putFile(t, "zones/_policy.yaml", "zones:\n  example.com: {"+zonePolicy+"}\nteams: {home: {names: [example.com], namespaces: [web]}}\n")
	putFile(t, "zones/home.yaml", "zones:\n  example.com:\n    records:\n    - "+strings.Join(records, "\n    - ")+"\n")
}

func TestAuditOfOwnersAndProviders(t *testing.T) {
	bind := bindtest.Start(t, "example.com")
	inAuditedZone(t, bind, "providers: [bind, file], ignore: [legacy.example.com, {name: example.com, types: [TXT]}]",
		"{name: www, type: A, value: 192.0.2.1}", "{name: api, type: A, value: 192.0.2.2}", "{name: ttl, type: A, value: 192.0.2.2, ttl: 600}",
		"{name: split, type: A, value: 192.0.2.3, providers: bind}", "{name: split, type: A, value: 192.0.2.4, providers: file}",
		"{name: one, type: A, value: 192.0.2.5, providers: file}")
	cli(t, 0, "", "apply", "--yes")
	wantAudit(t, 0, nil)
	stdout, _ := cli(t, 0, "", "audit")
	wantText(t, stdout, "No findings", "only with --resolver")

	for _, name := range []record.Name{"www.example.com", "api.example.com", "ttl.example.com"} {
		if err := bind.Remove("example.com", name, record.A); err != nil {
			t.Fatal(err)
		}
	}
	if err := bind.Add("example.com", "www A 192.0.2.99", "ttl 60 A 192.0.2.2", "x.legacy A 192.0.2.6", `@ TXT "ignored"`, "stray TXT \"``` \\027[2J\"",
		"app A 192.0.2.7", `a-app TXT "heritage=external-dns,external-dns/owner=old"`, `pin._zonegate TXT "anything"`); err != nil {
		t.Fatal(err)
	}
	before := value(bind.Transfer("example.com"))(t)
	wantAudit(t, 2, nil, "differs www A bind", "differs api A bind", "differs ttl A bind",
		"unmanaged stray TXT bind", "differs stray TXT bind", "other-owner app A bind", "differs app A bind")
	stdout, _ = cli(t, 0, "", "audit")
	wantText(t, stdout, "www.example.com A at bind, home: bind has 192.0.2.99 (TTL 300), and file has 192.0.2.1", "it belongs to external-dns:old", "7 findings")
	markdown, _ := cli(t, 0, "", "audit", "-o", "markdown")
	wantText(t, markdown, "#### unmanaged\n\n````text\nstray.example.com")
	if strings.Contains(stdout+markdown, "\x1b") {
		t.Error("a value's escape sequence was printed")
	}
	if after := value(bind.Transfer("example.com"))(t); after[0].String() != before[0].String() {
		t.Errorf("the audit changed the zone's SOA to %s", after[0])
	}

	// What is pinned differs on purpose.
	for _, name := range []record.Name{"www.example.com", "stray.example.com"} {
		pin := fmt.Sprintf(`%s. TXT "unreadable, so it holds until it is removed"`, reconcile.PinKey("example.com", name).Name)
		if err := bind.Add("example.com", pin); err != nil {
			t.Fatal(err)
		}
	}
	wantAudit(t, 2, nil, "differs api A bind", "differs ttl A bind", "other-owner app A bind", "differs app A bind")

	bind.Stop()
	wantAudit(t, 1, nil)
	stdout, _ = cli(t, 1, "", "audit")
	wantText(t, stdout, "cannot read example.com at bind", "The audit is incomplete")
}

func TestAuditOfSources(t *testing.T) {
	inAuditedZone(t, bindtest.Start(t), "providers: [file]", "{name: shop, from: service/web/shop}\n    discover: [{kind: Ingress}]")
	const object = "---\n{apiVersion: %s, kind: %s, metadata: {namespace: web, name: %s}, spec: %s, status: {loadBalancer: {ingress: [{ip: 192.0.2.8}]}}}\n"
	putFile(t, "all.yaml", fmt.Sprintf(object, "v1", "Service", "shop", "{type: LoadBalancer}")+
		fmt.Sprintf(object, "networking.k8s.io/v1", "Ingress", "blog", "{rules: [{host: blog.example.com}]}"))
	putFile(t, "none.yaml", fmt.Sprintf(object, "v1", "Service", "other", "{type: LoadBalancer}"))
	cli(t, 0, "", "apply", "--yes", "--manifests", "all.yaml")
	wantAudit(t, 0, []string{"--manifests", "all.yaml"})
	wantAudit(t, 2, []string{"--manifests", "none.yaml"}, "source-gone shop A file", "source-gone blog A file")
	// With no cluster, nothing is known to be gone.
	wantAudit(t, 0, nil, "?unmanaged blog A file")
}

func TestAuditExcusesWhatALANResolverSkipsOrStoresItsOwnWay(t *testing.T) {
	l := newLAN(t)
	l.declare("{name: nas, type: A, value: 192.0.2.10, ttl: 1h}", "{name: blog, type: CNAME, value: example.net}", `{name: "@", type: MX, value: 10 nas}`)
	cli(t, 0, "", "apply", "--yes")
	l.pihole.AddHosts("192.168.1.9 printer x.lab.example.com")
	wantAudit(t, 0, nil)
	l.pihole.AddHosts("192.168.1.9 nas.example.com")
	wantAudit(t, 2, nil, "differs nas A hole")
}

func TestAuditOfTargetsAndDelegations(t *testing.T) {
	authority := bindtest.StartWith(t, bindtest.Config{Lax: true, Zones: []bindtest.Zone{
		{Name: "example.net", Text: "host A 127.0.0.1\nv6 AAAA ::1\nchain CNAME gone"},
		{Name: "good.example.com"},
		{Name: "example.com", Text: `
ok CNAME host.example.net.
v6 CNAME v6.example.net.
gone.legacy CNAME gone.example.net.
chain.legacy CNAME chain.example.net.
far.legacy CNAME host.example.org.
legacy MX 10 nomail.example.com.
null.legacy MX 0 .
_sip._tcp.legacy SRV 0 0 5060 gone.example.net.
good NS host.example.net.
lame.legacy NS host.example.net.
lapsed.legacy NS gone.example.net.
unsure.legacy NS ns.example.org.`},
	}})
	resolver := bindtest.StartWith(t, bindtest.Config{ForwardTo: authority})
	inAuditedZone(t, authority, "providers: [bind, file], ignore: [legacy.example.com, good.example.com, ok.example.com, v6.example.com]",
		"{name: ours, type: CNAME, value: gone.example.net, providers: bind}", "{name: via, type: CNAME, value: ours, providers: bind}",
		// The resolver cannot see these, and they are sound.
		"{name: nas, type: A, value: 192.0.2.1, providers: file}", "{name: files, type: CNAME, value: nas, providers: file}",
		`{name: "*.apps", type: A, value: 192.0.2.1, providers: file}`, "{name: wiki, type: CNAME, value: wiki.apps.example.com, providers: file}")
	cli(t, 0, "", "apply", "--yes")
	wantAudit(t, 0, nil)

	dangling := []string{
		"dangling ours CNAME bind", "dangling via CNAME bind", "dangling gone.legacy CNAME bind", "dangling legacy MX bind",
		"dangling _sip._tcp.legacy SRV bind", "dangling lapsed.legacy NS bind",
		"?dangling far.legacy CNAME bind", "?dangling unsure.legacy NS bind", "?lame-delegation unsure.legacy NS bind",
	}
	wantAudit(t, 2, []string{"--resolver", resolver.Addr}, slices.Concat(dangling,
		[]string{"dangling chain.legacy CNAME bind", "lame-delegation lame.legacy NS bind", "lame-delegation lapsed.legacy NS bind"})...)
	stdout, _ := cli(t, 0, "", "audit", "--resolver", resolver.Addr)
	wantText(t, stdout, "chain.example.net leads to gone.example.net, which does not exist", "9 findings; 3 could not be checked.")

	// A server that does not recurse is believed only about its own zones.
	wantAudit(t, 2, []string{"--resolver", authority.Addr}, slices.Concat(dangling,
		[]string{"?dangling chain.legacy CNAME bind", "?lame-delegation lame.legacy NS bind", "?lame-delegation lapsed.legacy NS bind"})...)

	// One server refuses every question, and the other fails on each, as it forwards to the first.
	refusing := bindtest.Start(t)
	for _, useless := range []*bindtest.Server{refusing, bindtest.StartWith(t, bindtest.Config{ForwardTo: refusing})} {
		stdout, _ = cli(t, 0, "", "audit", "--detailed-exitcode", "--resolver", useless.Addr)
		wantText(t, stdout, "No findings; 17 could not be checked.")
	}
}

func TestAuditRefusesAResolverWithNoHostOrPort(t *testing.T) {
	for _, resolver := range []string{"", "127.0.0.1", ":53", "127.0.0.1:0", "127.0.0.1:70000"} {
		if err := new(resolverFlag).Set(resolver); err == nil || !strings.Contains(err.Error(), "give a host and a port") {
			t.Errorf("%q: got %v", resolver, err)
		}
	}
}
