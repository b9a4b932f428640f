package rfc2136_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone        record.Name = "example.test"
	otherSecret string      = "c29tZW9uZSBlbHNlJ3Mgc2VjcmV0"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, addr, keyName, secret string) *rfc2136.Provider {
	t.Helper()
	options := rfc2136.Options{Server: addr, KeyName: keyName}
	if keyName != "" {
		options.Secret = func(context.Context) (string, error) { return secret, nil }
	}
	p, err := rfc2136.New(options)
	must(t, err)
	return p
}

func connect(t testing.TB, s *bindtest.Server) *rfc2136.Provider {
	return open(t, s.Addr, s.KeyName, s.Secret)
}

func set(label string, typ record.Type, values ...string) *record.Set {
	s := record.NewSet(record.Name(label)+"."+zone, typ, 300, values...)
	return &s
}

func read(t testing.TB, p provider.Reader) []record.Set {
	t.Helper()
	sets, err := p.Read(t.Context(), zone)
	must(t, err)
	return sets
}

func TestNew(t *testing.T) {
	secret := func(context.Context) (string, error) { return otherSecret, nil }
	for _, server := range []string{"192.0.2.1", "192.0.2.1:5353", "2001:db8::1", "[2001:db8::1]", "[2001:db8::1]:53", "ns.example.test"} {
		if _, err := rfc2136.New(rfc2136.Options{Server: server, KeyName: "Key.", Algorithm: "HMAC-SHA512.", Secret: secret}); err != nil {
			t.Errorf("%s: %v", server, err)
		}
	}
	for _, options := range []rfc2136.Options{
		{}, {Server: "ns:0"}, {Server: "ns:dns"}, {Server: "tcp://ns"}, {Server: "ns", KeyName: "key"},
		{Server: "ns", Secret: secret}, {Server: "ns", KeyName: "key", Algorithm: "hmac-md5", Secret: secret},
	} {
		if _, err := rfc2136.New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestOddSpellingsCanBeEdited(t *testing.T) {
	server := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Text: `
chunks TXT "ab" "cd"
chunks TXT "abcd"
CHUNKS SPF "v=spf1" " -all"
Upper CNAME Host.Example.NET.
mx MX 10 Mail.Example.NET.
mx MX 20 mail2.example.net.
caa CAA 0 ISSUE "ca.example"
svc HTTPS 1 Host.Example.NET. alpn=h2
plain CAA 0 issue "back\\slash"
plain TXT "` + strings.Repeat("x", 255) + `" "y"
opaque TXT ""
opaque TYPE65280 \# 1 00`}}})
	p := connect(t, server)
	var edits []provider.Edit
	for _, live := range read(t, p) {
		label := live.Name.Relative(zone)
		if live.Opaque != (label == "opaque") || (live.Stored == nil) != (label == "plain" || label == "chunks" || live.Opaque) {
			t.Errorf("read %+v", live)
		}
		if !live.Opaque {
			edits = append(edits, provider.Edit{Before: &live})
		}
	}
	must(t, p.Write(t.Context(), zone, edits))
	if left := read(t, p); len(edits) != 8 || len(left) != 2 {
		t.Errorf("%d deletions left %v", len(edits), left)
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	server := bindtest.Start(t, zone)
	must(t, server.Add(zone, "a A 192.0.2.1", "a A 192.0.2.2", "a TXT hello", "c CNAME example.net."))
	p := connect(t, server)
	before := read(t, p)
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprint("192.0.2.", i))
	}
	for name, test := range map[string]struct {
		edits []provider.Edit
		want  error
	}{
		"already there":   {[]provider.Edit{{After: set("a", record.A, "192.0.2.3")}}, provider.ErrStale},
		"a value more":    {[]provider.Edit{{Before: set("a", record.A, "192.0.2.1")}}, provider.ErrStale},
		"gone":            {[]provider.Edit{{Before: set("b", record.A, "192.0.2.1")}}, provider.ErrStale},
		"beside a CNAME":  {[]provider.Edit{{After: set("c", record.A, "192.0.2.1")}}, provider.ErrStale},
		"CNAME over data": {[]provider.Edit{{After: set("a", record.CNAME, "example.net.")}}, provider.ErrStale},
		"swap beside new data": {[]provider.Edit{
			{Before: set("a", record.A, "192.0.2.1", "192.0.2.2")}, {After: set("a", record.CNAME, "example.net.")},
		}, provider.ErrStale},
		"not a host name": {[]provider.Edit{{After: set("_u", record.A, "192.0.2.1")}}, provider.ErrRefused},
		"too many values": {[]provider.Edit{{After: set("many", record.A, many...)}}, provider.ErrRefused},
		"malformed":       {[]provider.Edit{{After: set("n", record.NAPTR, `1 1 "U" "x" "no regexp" .`)}}, provider.ErrRefused},
		"too large":       {[]provider.Edit{{After: set("t", record.TXT, strings.Repeat("a", 40000), strings.Repeat("b", 40000))}}, provider.ErrRefused},
		"ALIAS":           {[]provider.Edit{{After: set("l", record.ALIAS, "example.net.")}}, provider.ErrRefused},
	} {
		err := p.Write(t.Context(), zone, append(test.edits, provider.Edit{After: set("good", record.A, "192.0.2.9")}))
		if !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
		if diff := cmp.Diff(before, read(t, p)); diff != "" {
			t.Fatalf("%s changed the zone:\n%s", name, diff)
		}
	}
}

func TestAccess(t *testing.T) {
	s := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone}, {Name: "fixed.test", ReadOnly: true}, {Name: "open.test", Open: true}}})
	for name, test := range map[string]struct {
		p           *rfc2136.Provider
		zone        record.Name
		read, write error
	}{
		"read-only":      {connect(t, s), "fixed.test", nil, provider.ErrAuth},
		"missing":        {connect(t, s), "missing.test", provider.ErrUnavailable, provider.ErrUnavailable},
		"inside a zone":  {connect(t, s), "sub." + zone, provider.ErrUnavailable, provider.ErrUnavailable},
		"wrong secret":   {open(t, s.Addr, s.KeyName, otherSecret), zone, provider.ErrAuth, provider.ErrAuth},
		"wrong key name": {open(t, s.Addr, "other", s.Secret), zone, provider.ErrAuth, provider.ErrAuth},
		"not base64":     {open(t, s.Addr, s.KeyName, "?"), zone, provider.ErrAuth, provider.ErrAuth},
		"empty secret":   {open(t, s.Addr, s.KeyName, ""), "open.test", provider.ErrAuth, provider.ErrAuth},
		"unsigned":       {open(t, s.Addr, "", ""), zone, provider.ErrAuth, provider.ErrAuth},
		"unsigned, open": {open(t, s.Addr, "", ""), "open.test", nil, nil},
	} {
		if _, err := test.p.Read(t.Context(), test.zone); !errors.Is(err, test.read) {
			t.Errorf("%s: Read gave %v, want %v", name, err, test.read)
		}
		after := record.NewSet("a."+test.zone, record.A, 300, "192.0.2.1")
		if err := test.p.Write(t.Context(), test.zone, []provider.Edit{{After: &after}}); !errors.Is(err, test.write) {
			t.Errorf("%s: Write gave %v, want %v", name, err, test.write)
		}
	}
}

func TestLargestTextAndRestart(t *testing.T) {
	server := bindtest.Start(t, zone)
	p := connect(t, server)
	versions := map[string]bool{}
	var before *record.Set
	for _, letter := range []string{"a", "b"} {
		after := set("big", record.TXT, strings.Repeat(letter, 64000))
		must(t, p.Write(t.Context(), zone, []provider.Edit{{Before: before, After: after}}))
		version, err := p.Version(t.Context(), zone)
		must(t, err)
		before, versions[version] = after, true
	}
	server.Stop()
	if _, err := p.Read(t.Context(), zone); !errors.Is(err, provider.ErrUnavailable) {
		t.Errorf("a stopped server gave %v", err)
	}
	must(t, server.Restart())
	if live := read(t, p); len(live) != 1 || !live[0].Same(before) || len(versions) != 2 {
		t.Errorf("read %d sets and the versions %v", len(live), versions)
	}
}

// Benchmark100k compares Write and Read with nsupdate, which is sent the same batches without prerequisites.
func Benchmark100k(b *testing.B) {
	var batches [][]provider.Edit
	limit, room := new(rfc2136.Provider).Limits().Batch, 0
	for i := range 100_000 {
		edit := provider.Edit{After: set(fmt.Sprint("host", i), record.A, "192.0.2.1")}
		if room -= limit.Cost(edit); room < 0 {
			batches, room = append(batches, nil), limit.Budget-limit.Cost(edit)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], edit)
	}
	run := func(name string, prepare func(*testing.B, *bindtest.Server) func()) {
		b.Run(name, func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				server := bindtest.Start(b, zone)
				timed := prepare(b, server)
				b.StartTimer()
				timed()
				b.StopTimer()
				server.Stop()
			}
		})
	}
	write := func(b *testing.B, s *bindtest.Server) func() {
		return func() {
			for _, batch := range batches {
				must(b, connect(b, s).Write(b.Context(), zone, batch))
			}
		}
	}
	run("Write", write)
	run("Read", func(b *testing.B, s *bindtest.Server) func() {
		write(b, s)()
		return func() { read(b, connect(b, s)) }
	})
	run("nsupdate", func(b *testing.B, s *bindtest.Server) func() {
		var script strings.Builder
		fmt.Fprintf(&script, "server %s\nkey %s:%s %s\nzone %s\n", strings.Replace(s.Addr, ":", " ", 1), s.Algorithm, s.KeyName, s.Secret, zone)
		for _, batch := range batches {
			for _, edit := range batch {
				fmt.Fprintf(&script, "add %s 300 A 192.0.2.1\n", edit.After.Name)
			}
			script.WriteString("send\n")
		}
		cmd := exec.Command(bindtest.Tool(b, "nsupdate"), "-v")
		cmd.Stdin = strings.NewReader(script.String())
		return func() { must(b, cmd.Run()) }
	})
}
