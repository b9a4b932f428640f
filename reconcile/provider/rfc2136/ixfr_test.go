package rfc2136_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

var ixfrRounds = flag.Int("ixfr.rounds", 40, "how often each server's changes are compared with its listing")

// alwaysIncremental keeps BIND from sending a small zone whole when that is shorter than its changes.
const alwaysIncremental = "max-ixfr-ratio unlimited;"

func lookUp(listing []record.Set) func(record.Name) []record.Set {
	return func(name record.Name) []record.Set {
		return slices.DeleteFunc(slices.Clone(listing), func(set record.Set) bool { return set.Name != name })
	}
}

func sorted(sets []record.Set) []record.Set {
	return slices.SortedFunc(slices.Values(sets), func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
}

func patched(listing []record.Set, changes provider.Changes) []record.Set {
	kept := slices.DeleteFunc(slices.Clone(listing), func(set record.Set) bool { return slices.Contains(changes.Names, set.Name) })
	return sorted(append(kept, changes.Sets...))
}

func version(t testing.TB, p provider.Versioner) string {
	t.Helper()
	serial, err := p.Version(t.Context(), zone)
	must(t, err)
	return serial
}

// stranger updates a zone at random, as someone other than Zonegate would.
type stranger struct {
	*rand.Rand
	addr, secret string
}

var (
	strangeLabels = []string{"a", "A", "b", "*.b", "c.d", "sub", `odd\032name`}
	// No two of these differ only in case. BIND can replace one such record with the other and keep its serial.
	strangeData = []string{
		"A 192.0.2.1", "A 192.0.2.2", "A 192.0.2.3", "AAAA 2001:db8::1", "AAAA ::ffff:192.0.2.1",
		"CNAME one.example.net.", "CNAME Two.Example.NET.", "MX 10 Mail.Example.NET.", "MX 20 mail.example.net.", "NS ns.example.net.",
		`TXT "ab" "cd"`, `TXT "abcd"`, `TXT "q\"\\\200"`, `TXT "` + strings.Repeat("x", 200) + `" "` + strings.Repeat("y", 200) + `"`,
		`CAA 0 ISSUE "ca.example"`, `CAA 0 issue "back\\slash"`, "HTTPS 1 Host.Example.NET. alpn=h2", "SRV 1 2 3 host.example.net.",
		"LOC 52 22 23.001 N 4 53 32 E 2m", `TXT ""`, "HINFO a b", `TYPE65280 \# 1 00`,
	}
)

func (s stranger) update(t *testing.T) {
	update := new(dns.Msg).SetUpdate(zone.FQDN())
	for range 1 + s.IntN(4) {
		label, data := strangeLabels[s.IntN(len(strangeLabels))], strangeData[s.IntN(len(strangeData))]
		rr, err := dns.NewRR(fmt.Sprintf("%s.%s. %d %s", label, zone, 300+300*s.IntN(2), data))
		must(t, err)
		switch rrs, choice := []dns.RR{rr}, s.IntN(20); {
		case choice < 1:
			update.RemoveName(rrs)
		case choice < 4:
			update.RemoveRRset(rrs)
		case choice < 8:
			update.Remove(rrs)
		default:
			update.Insert(rrs)
		}
	}
	client := dns.Client{Net: "tcp", Timeout: 30 * time.Second, TsigSecret: map[string]string{"zonegate.": s.secret}}
	_, _, err := client.Exchange(update.SetTsig("zonegate.", dns.HmacSHA256, 300, time.Now().Unix()), s.addr)
	must(t, err) // an update that the server refuses is as good as any
}

func TestChangesLeadToWhatReadLists(t *testing.T) {
	bind := func(signed bool) func(*testing.T) (addr, secret string) {
		return func(t *testing.T) (string, string) {
			server := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Signed: signed}}, Lax: true, Options: alwaysIncremental})
			return server.Addr, server.Secret
		}
	}
	for name, start := range map[string]func(*testing.T) (addr, secret string){
		"BIND":        bind(false),
		"signed BIND": bind(true),
		"Knot":        func(t *testing.T) (string, string) { return startKnot(t, otherSecret), otherSecret },
	} {
		t.Run(name, func(t *testing.T) {
			addr, secret := start(t)
			followStranger(t, open(t, addr, "zonegate", secret), stranger{Rand: rand.New(rand.NewPCG(15, 1995)), addr: addr, secret: secret})
		})
	}
}

func followStranger(t *testing.T, p *rfc2136.Provider, s stranger) {
	compared := 0
	for round := range *ixfrRounds {
		since := version(t, p)
		for range s.IntN(3) { // these make the listing newer than its version
			s.update(t)
		}
		listing := read(t, p)
		for range s.IntN(4) {
			s.update(t)
		}
		metOpaque := false
		changes, err := p.ReadChanges(t.Context(), zone, since, func(name record.Name) []record.Set {
			sets := lookUp(listing)(name)
			metOpaque = metOpaque || slices.ContainsFunc(sets, func(set record.Set) bool { return set.Opaque })
			return sets
		})
		if metOpaque && errors.Is(err, errors.ErrUnsupported) {
			continue
		}
		must(t, err)
		want := sorted(read(t, p))
		if version(t, p) != changes.Version {
			continue // the signer has gone on
		}
		if diff := cmp.Diff(want, patched(listing, changes)); diff != "" {
			t.Fatalf("round %d, since %s:\n%s", round, since, diff)
		}
		compared++
	}
	if compared < *ixfrRounds/5 {
		t.Errorf("only %d of %d rounds could be compared", compared, *ixfrRounds)
	}
}

func TestChangesAtBIND(t *testing.T) {
	server := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Text: "a TXT kept\nb A 192.0.2.9"}}, Options: alwaysIncremental})
	p := connect(t, server)
	setSerial := func(serial uint32) {
		must(t, server.Add(zone, fmt.Sprintf("@ SOA ns.invalid. h.invalid. %d 1 1 1 1", serial)))
	}
	setSerial(1 << 31)
	setSerial(1<<32 - 1)
	since, listing := version(t, p), read(t, p)
	must(t, server.Add(zone, "a A 192.0.2.1"))
	must(t, server.Add(zone, "a 60 A 192.0.2.2"))

	changes, err := p.ReadChanges(t.Context(), zone, since, lookUp(listing))
	must(t, err)
	both := record.NewSet("a."+zone, record.A, 60, "192.0.2.1", "192.0.2.2")
	want := provider.Changes{Version: "2", Names: []record.Name{"a." + zone}, Sets: []record.Set{*set("a", record.TXT, "kept"), both}}
	if diff := cmp.Diff(want, changes); since != "4294967295" || diff != "" {
		t.Errorf("across the wrap from %s:\n%s", since, diff)
	}
	changes, err = p.ReadChanges(t.Context(), zone, "2", lookUp(listing))
	if diff := cmp.Diff(provider.Changes{Version: "2"}, changes); err != nil || diff != "" {
		t.Errorf("with no change: %v\n%s", err, diff)
	}
	for name, since := range map[string]string{"ahead of the server": "3", "not in the journal": "4294967000", "no serial": ""} {
		if _, err := p.ReadChanges(t.Context(), zone, since, lookUp(listing)); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRecordThatWasRespeltIsNotKept(t *testing.T) {
	server := bindtest.StartWith(t, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Text: "a CNAME Host.Example.NET."}}, Options: alwaysIncremental})
	p := connect(t, server)
	since, listing := version(t, p), read(t, p)
	lower := set("a", record.CNAME, "host.example.net.")
	must(t, p.Write(t.Context(), zone, []provider.Edit{{Before: &listing[0], After: lower}}))
	must(t, p.Write(t.Context(), zone, []provider.Edit{{Before: lower}}))
	changes, err := p.ReadChanges(t.Context(), zone, since, lookUp(listing))
	if left := patched(listing, changes); !errors.Is(err, errors.ErrUnsupported) && len(left) > 0 {
		t.Errorf("got %v, %v", left, err)
	}
}

func soa(serial int) string { return fmt.Sprintf("example.test. 300 SOA n. h. %d 1 1 1 1", serial) }

func address(host int) string { return fmt.Sprint("a.example.test. 300 A 192.0.2.", host) }

func TestOnlyWholeDeltasThatFitCount(t *testing.T) {
	const key = "a2V5"
	signed := func(records ...string) message { return message{secret: key, records: records} }
	start, end := signed(soa(3), soa(1), address(1), soa(2), address(2)), signed(soa(2), address(2), soa(3), address(3), soa(3))
	listed := func(values ...string) []record.Set { return []record.Set{*set("a", record.A, values...)} }
	first := listed("192.0.2.1", "192.0.2.9")
	opaque, otherTTL := slices.Clone(first), slices.Clone(first)
	opaque[0].Opaque, otherTTL[0].TTL = true, 60
	for name, test := range map[string]struct {
		messages []message
		known    []record.Set
		want     error
	}{
		"whole":             {[]message{start, end}, first, nil},
		"SOA alone first":   {[]message{signed(soa(3)), signed(start.records[1:]...), end}, first, nil},
		"newer listing":     {[]message{start, end}, listed("192.0.2.2", "192.0.2.9"), nil},
		"newest listing":    {[]message{start, end}, listed("192.0.2.3", "192.0.2.9"), nil},
		"ends early":        {[]message{start}, first, provider.ErrUnavailable},
		"no last SOA":       {[]message{start, signed(end.records[:4]...)}, first, provider.ErrUnavailable},
		"unsigned end":      {[]message{start, {records: end.records}}, first, provider.ErrUnavailable},
		"empty answer":      {[]message{signed()}, first, errors.ErrUnsupported},
		"whole zone":        {[]message{signed(soa(3), address(3))}, first, errors.ErrUnsupported},
		"goes on":           {[]message{start, signed(append(slices.Clone(end.records), address(4))...)}, first, errors.ErrUnsupported},
		"another start":     {[]message{signed(soa(3)), end}, first, errors.ErrUnsupported},
		"a delta is absent": {[]message{start, signed(soa(3))}, first, errors.ErrUnsupported},
		"added twice":       {[]message{start, signed(soa(2), soa(3), address(2), soa(3))}, first, errors.ErrUnsupported},
		"two TTLs":          {[]message{signed(soa(2), soa(1), soa(2), "a.example.test. 60 A 192.0.2.2", soa(2))}, first, errors.ErrUnsupported},
		"two spellings": {
			[]message{signed(soa(2), soa(1), soa(2), "a.example.test. 300 MX 1 MAIL.", soa(2))},
			[]record.Set{*set("a", record.MX, "1 mail.")}, errors.ErrUnsupported,
		},
		"unknown set":     {[]message{start, end}, nil, errors.ErrUnsupported},
		"never so":        {[]message{start, end}, listed("192.0.2.1", "192.0.2.2"), errors.ErrUnsupported},
		"another TTL":     {[]message{start, end}, otherTTL, errors.ErrUnsupported},
		"known as opaque": {[]message{start, end}, opaque, errors.ErrUnsupported},
	} {
		p := open(t, serve(t, replyWith(t, test.messages...)), "key", key)
		changes, err := p.ReadChanges(t.Context(), zone, "1", lookUp(test.known))
		var want provider.Changes
		if test.want == nil {
			want = provider.Changes{Version: "3", Names: []record.Name{"a." + zone}, Sets: listed("192.0.2.3", "192.0.2.9")}
		}
		if diff := cmp.Diff(want, changes); !errors.Is(err, test.want) || diff != "" {
			t.Errorf("%s: got %v, want %v\n%s", name, err, test.want, diff)
		}
	}
}

func TestRefusedIncrementalTransfer(t *testing.T) {
	for _, code := range []int{dns.RcodeNotImplemented, dns.RcodeRefused, dns.RcodeFormatError} {
		addr := serve(t, func(conn *dns.Conn, request *dns.Msg) { _ = conn.WriteMsg(new(dns.Msg).SetRcode(request, code)) })
		if _, err := open(t, addr, "", "").ReadChanges(t.Context(), zone, "1", lookUp(nil)); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v", dns.RcodeToString[code], err)
		}
	}
}

func TestDeltaThatPassesOverTheListing(t *testing.T) {
	const key = "a2V5"
	// The address came with serial 2 and went with serial 3, so the merged delta does not mention it.
	p := open(t, serve(t,
		replyWith(t, message{secret: key, records: []string{soa(2), address(1), soa(2)}}),
		replyWith(t, message{secret: key, records: []string{soa(3), soa(1), soa(3), soa(3)}}),
	), "key", key)
	if changes, err := p.ReadChanges(t.Context(), zone, "1", lookUp(read(t, p))); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v, %v", changes, err)
	}
}

// BenchmarkReadChanges follows one changed address, which should cost the same in a zone of any size.
func BenchmarkReadChanges(b *testing.B) {
	for _, size := range []int{100, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			server := bindtest.StartWith(b, bindtest.Config{Zones: []bindtest.Zone{{Name: zone, Text: fmt.Sprintf("$GENERATE 1-%d host$ A 192.0.2.1", size)}}})
			p := connect(b, server)
			since, before := version(b, p), set("host1", record.A, "192.0.2.1")
			must(b, p.Write(b.Context(), zone, []provider.Edit{{Before: before, After: set("host1", record.A, "192.0.2.2")}}))
			b.ReportAllocs()
			for b.Loop() {
				_, err := p.ReadChanges(b.Context(), zone, since, lookUp([]record.Set{*before}))
				must(b, err)
			}
		})
	}
}
