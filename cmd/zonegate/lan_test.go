package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/adguard/adguardtest"
	"github.com/zonegate/zonegate/reconcile/provider/pihole/piholetest"
)

// lan is a repository whose zone is at a shared zone file, a Pi-hole and an AdGuard Home.
type lan struct {
	*testing.T
	pihole  *piholetest.Server
	adguard *adguardtest.Server
}

func newLAN(t *testing.T) lan {
	l := lan{T: t, pihole: piholetest.Start("lan-secret"), adguard: adguardtest.Start("admin", "lan-secret")}
	t.Cleanup(l.pihole.Close)
	t.Cleanup(l.adguard.Close)
	t.Chdir(t.TempDir())
	t.Setenv("LAN_PASSWORD", "lan-secret")
	t.Setenv("ZONEGATE_CONFIG", "zonegate.yaml")
	// public and maxRecords each wrap the provider, and its session must end all the same.
	putFile(t, "zonegate.yaml", fmt.Sprintf(`owner: home
providers:
  out: {type: zonefile, dir: dns-out}
  hole: {type: pihole, url: %q, password: {env: LAN_PASSWORD}, public: false, maxRecords: 100}
  guard: {type: adguard, url: %q, username: admin, password: {env: LAN_PASSWORD}}
`, l.pihole.URL, l.adguard.URL))
	if err := os.Mkdir("zones", 0o700); err != nil {
		t.Fatal(err)
	}
	l.own("{hole: exclusive, guard: exclusive}")
	l.declare("{name: nas, type: A, value: 192.168.1.10}")
	return l
}

func (l lan) own(ownership string) {
	putFile(l.T, "zones/_policy.yaml", "zones:\n  example.com: {providers: [out, hole, guard], ownership: "+ownership+"}\n"+
		"  lab.example.com: {providers: [hole], ownership: exclusive, ignore: [lab.example.com]}\nteams: {home: {names: [example.com]}}\n")
}

func (l lan) declare(records ...string) {
	putFile(l.T, "zones/home.yaml", "zones:\n  example.com:\n    records:\n    - "+strings.Join(records, "\n    - ")+"\n")
}

func TestOneFileServesPublicDNSAndTheLAN(t *testing.T) {
	l := newLAN(t)
	l.pihole.AddHosts("192.168.1.9 stray.example.com printer x.lab.example.com")
	l.declare(
		"{name: nas, type: A, value: 192.168.1.10, providers: [hole, guard]}", "{name: nas, type: A, value: 192.0.2.10, providers: out}",
		"{name: files, type: CNAME, value: nas, ttl: 1h}", "{name: tv, type: CNAME, value: nas}", "{name: blog, type: CNAME, value: example.net}",
		`{name: "@", type: MX, value: 10 mail}`, "{name: mail, type: A, value: 192.0.2.25, providers: out}", `{name: "@", type: TXT, value: hello}`)
	for _, command := range []string{"validate", "plan"} {
		if problems := cliJSON(t, 0, "", command).Problems; len(problems) > 0 {
			t.Errorf("%s has the problems %v", command, problems)
		}
	}
	cli(t, 0, "", "apply", "--yes")
	want := []string{"192.168.1.9 printer x.lab.example.com", "192.168.1.10 nas.example.com", "files.example.com,nas.example.com", "tv.example.com,nas.example.com"}
	if got := slices.Concat(l.pihole.Hosts(), l.pihole.CNAMEs()); !slices.Equal(got, want) || l.pihole.Restarts() != 1 {
		t.Errorf("after %d restarts Pi-hole has %q, want %q after one", l.pihole.Restarts(), got, want)
	}
	if got := l.adguard.Rewrites(); len(got) != 4 || !slices.Contains(got, adguardtest.Rewrite{Domain: "blog.example.com", Answer: "example.net"}) {
		t.Errorf("AdGuard Home has %v", got)
	}
	wantText(t, fileText("dns-out/example.com.zone"), "192.0.2.10", "v=zonegate1 owner=home name=nas.example.com")
	stdout, _ := cli(t, 0, "", "explain", "blog.example.com")
	wantText(t, strings.Join(strings.Fields(stdout), " "), "hole cannot serve the CNAME")

	for range 17 { // one more than Pi-hole has sessions
		cli(t, 0, "", "plan", "--detailed-exitcode")
	}
	if open := l.pihole.Sessions(); open != 0 {
		t.Errorf("%d sessions are left open", open)
	}
}

func TestSharedZoneAtAResolverIsRefused(t *testing.T) {
	l := newLAN(t)
	l.own("{guard: exclusive}")
	for _, args := range [][]string{{"validate"}, {"plan"}, {"apply", "--yes"}} {
		stdout, _ := cli(t, 1, "", args...)
		wantText(t, strings.Join(strings.Fields(stdout), " "), "example.com is shared at hole", "ownership: {hole: exclusive}")
	}
	if len(l.pihole.Hosts()) > 0 || l.pihole.Sessions() > 0 {
		t.Errorf("Pi-hole has %q and %d sessions", l.pihole.Hosts(), l.pihole.Sessions())
	}
}

func TestImportFromPihole(t *testing.T) {
	l := newLAN(t)
	putFile(t, "zones/home.yaml", "zones: {}")
	l.pihole.AddHosts("192.168.1.9 tv.example.com printer x.lab.example.com")
	l.pihole.AddCNAMEs("box.example.com,printer,60")
	stdout, _ := cli(t, 0, "", "import", "--from", "provider", "--provider", "hole", "--zone", "example.com", "--team", "home")
	putFile(t, "zones/home.yaml", stdout)
	cli(t, 0, "", "plan", "--detailed-exitcode")
}

func TestResolversKeepTheCNAMEsThatNoFileCanDeclare(t *testing.T) {
	l := newLAN(t)
	rewrites := []adguardtest.Rewrite{{Domain: "*.example.com", Answer: "nas.example.com"}, {Domain: "example.com", Answer: "nas.example.com"}}
	cnames := []string{"*.example.com,nas.example.com", "example.com,nas.example.com"}
	l.adguard.Add(rewrites...)
	l.pihole.AddCNAMEs(cnames...)
	cli(t, 0, "", "apply", "--yes")
	if got := l.adguard.Rewrites(); !slices.Equal(got, append(rewrites, adguardtest.Rewrite{Domain: "nas.example.com", Answer: "192.168.1.10"})) {
		t.Errorf("AdGuard Home has %v", got)
	}
	if got := l.pihole.CNAMEs(); !slices.Equal(got, cnames) {
		t.Errorf("Pi-hole has %q", got)
	}
}

func TestImportKeepsACNAMEThatTheOnlyProviderWouldSkip(t *testing.T) {
	l := newLAN(t)
	putFile(t, "zones/_policy.yaml", "zones: {example.com: {providers: [hole], ownership: exclusive}}\nteams: {home: {names: [example.com]}}\n")
	putFile(t, "zones/home.yaml", "zones: {}")
	l.pihole.AddHosts("192.168.1.9 printer.lan")
	l.pihole.AddCNAMEs("print.example.com,printer.lan")
	stdout, _ := cli(t, 0, "", "import", "--from", "provider", "--zone", "example.com", "--team", "home")
	putFile(t, "zones/home.yaml", stdout)
	cli(t, 0, "", "plan", "--detailed-exitcode")
}
