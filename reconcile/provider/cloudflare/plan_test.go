package cloudflare_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare/cloudflaretest"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// declare loads a shared zone with the given records.
func declare(t *testing.T, records string) *zones.Zone {
	t.Helper()
	estate := zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte("{zones: {example.com: {providers: [p]}}, teams: {web: {names: [example.com]}}}")},
		{Path: "zones/web.yaml", Data: []byte("zones: {example.com: {records: [" + records + "]}}")},
	}, nil)
	if record.HasErrors(estate.Problems()) {
		t.Fatal(estate.Problems())
	}
	return estate.Zones[zone]
}

func stepInput(t *testing.T, p *cloudflare.Provider, records string) reconcile.StepInput {
	t.Helper()
	live, err := p.Read(t.Context(), zone)
	if err != nil {
		t.Fatal(err)
	}
	return reconcile.StepInput{Owner: "test", Zone: declare(t, records), Provider: "p", Live: live, Limits: p.Limits()}
}

// describe lists a plan's changes, and then its problems' codes.
func describe(plan *reconcile.Plan) string {
	var texts []string
	for _, change := range plan.Changes {
		texts = append(texts, strings.TrimSpace(fmt.Sprint(change.Action, " ", change.Type, " ", change.Hold)))
	}
	for _, problem := range plan.Problems {
		texts = append(texts, string(problem.Code))
	}
	return strings.Join(texts, "; ")
}

// applyAsPlanned returns the plan for the records. It fails the test if the apply has a problem that the plan had not,
// or leaves something to write.
func applyAsPlanned(t *testing.T, p *cloudflare.Provider, records string) *reconcile.Plan {
	t.Helper()
	plan, _ := reconcile.Step(stepInput(t, p, records))
	if result := reconcile.Apply(t.Context(), p, plan, nil); len(result.Problems) != len(plan.Problems) {
		t.Errorf("the plan had %v, and the apply %v", plan.Problems, result.Problems)
	}
	if next, _ := reconcile.Step(stepInput(t, p, records)); next.Writes() {
		t.Errorf("the next plan is %q", describe(next))
	}
	return plan
}

func values(count int, format string) string {
	var list []string
	for i := range count {
		list = append(list, fmt.Sprintf(format, i))
	}
	return "values: [" + strings.Join(list, ", ") + "]"
}

// TestLimitsOfOneSet also sends each refused set past the checks, to show that the stand-in draws the same line.
func TestLimitsOfOneSet(t *testing.T) {
	key := func(size int) string { return base64.StdEncoding.EncodeToString(make([]byte, size)) }
	for name, test := range map[string]struct{ fields, refusal string }{
		"proxied private":       {"type: A, value: 10.1.2.3, proxied: true", "private address 10.1.2.3"},
		"proxied private IPv6":  {"type: AAAA, value: 'fd00::1', proxied: true", "private address fd00::1"},
		"proxied carrier NAT":   {"type: A, value: 100.100.1.1, proxied: true", "private address"},
		"proxied loopback":      {"type: A, values: [192.0.2.1, 127.0.0.1], proxied: true", "address 127.0.0.1"},
		"proxied link-local":    {"type: AAAA, value: 'fe80::1', proxied: true", "address fe80::1"},
		"proxied resolver":      {"type: A, value: 1.1.1.1, proxied: true", "address 1.1.1.1"},
		"proxied placeholder":   {"type: AAAA, value: '100::', proxied: true", ""},
		"plain private":         {"type: A, value: 10.1.2.3", ""},
		"proxied validation":    {"type: CNAME, value: _x.y.acm-validations.aws, proxied: true", "does not proxy"},
		"proxied mail key":      {"type: CNAME, value: dkim2.mcsv.net, proxied: true", "does not proxy"},
		"proxied like mail key": {"type: CNAME, value: www.mcsv.net, proxied: true", ""},
		"plain validation":      {"type: CNAME, value: _x.y.acm-validations.aws", ""},
		"largest TXT":           {"type: TXT, value: " + strings.Repeat("a", 4080), ""},
		"TXT a byte over":       {"type: TXT, value: " + strings.Repeat("a", 4081), "4096 bytes"},
		"escapes are one byte":  {"type: TXT, value: " + strings.Repeat("é", 600), ""},
		"largest key":           {"type: OPENPGPKEY, value: " + key(4096), ""},
		"key a byte over":       {"type: OPENPGPKEY, value: " + key(4097), "4096 bytes"},
		"certificate over":      {"type: TLSA, value: 3 0 0 " + strings.Repeat("ab", 4094), "4096 bytes"},
		"certificates together": {"type: SMIMEA, " + values(3, "3 0 0 %02d"+strings.Repeat("ab", 1500)), "8192 characters of SMIMEA"},
		"hosts together":        {"type: MX, " + values(130, "1 h%d"+strings.Repeat("a", 55)+".example.net"), "8192 characters of MX"},
		"ten name servers":      {"type: NS, " + values(10, "ns%d.example.net"), ""},
		"eleven name servers":   {"type: NS, " + values(11, "ns%d.example.net"), "at most 10"},
		"TTL 30":                {"type: A, value: 192.0.2.1, ttl: 30", "from 60"},
		"URI":                   {`type: URI, value: '10 1 "https://example.net/a?b"'`, ""},
		"RP":                    {"type: RP, value: me.example.net. info.example.net.", "has no RP"},
		"strings":               {`type: TXT, values: ['"a" "b"', ab]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := start(t)
			records := "{name: www, " + test.fields + "}"
			plan := applyAsPlanned(t, p, records)
			if test.refusal == "" {
				if len(plan.Changes) != 1 || len(plan.Problems) > 0 {
					t.Errorf("got %q: %v", describe(plan), plan.Problems)
				}
				return
			}
			if describe(plan) != "provider-limit" || !strings.Contains(plan.Problems[0].Message, test.refusal) {
				t.Errorf("got %q: %v", describe(plan), plan.Problems)
			}
			if err := p.CreateUnchecked(t.Context(), zone, &declare(t, records).Records[0].Set); !errors.Is(err, provider.ErrRefused) {
				t.Errorf("the stand-in answers %v", err)
			}
		})
	}
}

func TestNeighbours(t *testing.T) {
	const (
		a       = "{name: www, type: A, value: 192.0.2.1},"
		aaaa    = "{name: www, type: AAAA, value: '2001:db8::1'},"
		ns      = "{name: www, type: NS, value: ns.example.net},"
		ds      = "{name: www, type: DS, value: 1 13 1 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa},"
		mx      = "{name: www, type: MX, value: 1 mail.example.net},"
		text    = "{name: www, type: TXT, value: a},"
		cname   = "{name: www, type: CNAME, value: example.net},"
		proxied = "{name: www, type: CNAME, value: example.net, proxied: true},"
		plain   = "{name: www, type: CNAME, value: example.net, proxied: false},"
	)
	liveNS := stored{Name: www, Type: "NS", Content: "ns.example.net", TTL: 300}
	liveMX := stored{Name: www, Type: "MX", Content: "mail.example.net", Priority: new(1), TTL: 300}
	liveCNAME := stored{Name: www, Type: "CNAME", Content: "example.net", TTL: 300}
	liveProxied := stored{Name: www, Type: "CNAME", Content: "example.net", TTL: 1, Proxied: true}
	for name, test := range map[string]struct {
		foreign             []stored
		before, after, want string
	}{
		"A and NS":                  {after: a + ns + ds, want: "provider-limit; provider-limit"},
		"A beside our NS":           {before: ns, after: a + ns, want: "provider-limit"},
		"NS beside our AAAA":        {before: aaaa, after: aaaa + ns, want: "provider-limit"},
		"A beside a foreign NS":     {foreign: []stored{liveNS}, after: a, want: "provider-limit"},
		"CNAME beside a foreign NS": {foreign: []stored{liveNS}, after: proxied, want: "provider-limit"},
		"NS beside a foreign A":     {foreign: []stored{address(www, "192.0.2.1")}, after: ns, want: "provider-limit"},
		"both are live already":     {foreign: []stored{address(www, "192.0.2.1"), liveNS}, after: a + ns, want: "adopt A; adopt NS"},
		"A becomes NS":              {before: a + aaaa, after: ns + ds, want: "delete A; delete AAAA; create DS; create NS"},
		"NS becomes A":              {before: ns + ds, after: a, want: "create A; delete DS; delete NS"},
		"NS stays for an error":     {before: ns, after: a + "{name: www, type: TXT, value: a, ttl: 5}", want: "provider-limit"},
		"ALIAS beside the apex NS": {
			foreign: []stored{{Name: zone, Type: "NS", Content: "ns.example.net", TTL: 300}}, after: "{name: '@', type: ALIAS, value: example.net}", want: "create ALIAS",
		},

		"proxied CNAME, MX and TXT":  {after: proxied + mx + text, want: "create CNAME; create MX; create TXT"},
		"MX joins as the proxy does": {before: cname, after: proxied + mx, want: "update CNAME; create MX"},
		"A becomes a proxied CNAME":  {before: a + mx, after: proxied + mx, want: "delete A; create CNAME"},
		"the CNAME goes alone":       {before: proxied + mx, after: mx, want: "delete CNAME"},
		"the MX goes alone":          {before: proxied + mx + text, after: proxied + text, want: "delete MX"},
		"the MX goes with the proxy": {before: proxied + mx, after: plain, want: "update CNAME; delete MX"},
		"beside a foreign MX":        {foreign: []stored{liveMX}, after: proxied, want: "create CNAME"},
		"plain beside a foreign MX":  {foreign: []stored{liveMX}, after: cname, want: "conflict"},
		"a foreign MX needs proxy":   {foreign: []stored{liveMX}, before: proxied, after: plain, want: "conflict"},
		"MX beside a foreign proxy":  {foreign: []stored{liveProxied}, after: mx, want: "create MX"},
		"MX beside a foreign CNAME":  {foreign: []stored{liveCNAME}, after: mx, want: "conflict"},
		"the proxy is refused":       {foreign: []stored{liveCNAME}, after: proxied + mx, want: "conflict"},

		"a private address under a kept proxy": {before: proxied, after: "{name: www, type: A, value: 10.0.0.1}", want: "proxy-kept; provider-limit"},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := start(t, test.foreign...)
			applyAsPlanned(t, p, test.before)
			if plan := applyAsPlanned(t, p, test.after); describe(plan) != test.want {
				t.Errorf("got %q, want %q: %v", describe(plan), test.want, plan.Problems)
			}
		})
	}
}

func TestNeighboursWithoutAListing(t *testing.T) {
	p, _ := start(t)
	in := stepInput(t, p, "{name: www, type: A, value: 192.0.2.1}, {name: www, type: NS, value: ns.example.net}")
	in.ReadErr = provider.ErrUnavailable
	if plan, _ := reconcile.Step(in); describe(plan) != "provider-limit; provider-limit; provider-unavailable" {
		t.Errorf("got %v", plan.Problems)
	}
}

func TestProxyThatStaysOn(t *testing.T) {
	const (
		on    = "{name: www, type: A, value: 192.0.2.1, proxied: true},"
		unset = "{name: www, type: A, value: 192.0.2.1},"
		off   = "{name: www, type: A, value: 192.0.2.1, proxied: false},"
		ipv6  = "{name: www, type: AAAA, value: '2001:db8::1'},"
		other = "{name: other, type: TXT, value: a},"
	)
	for name, test := range map[string]struct {
		// remembered is "" for a Step with no memory.
		remembered, after, want string
		unread                  bool
	}{
		"the key is removed":     {remembered: on, after: unset, want: "proxy-kept"},
		"by a fork":              {remembered: on, after: unset, unread: true, want: "proxy-kept; provider-unavailable"},
		"with a change of type":  {remembered: on, after: ipv6, want: "delete A; create AAAA; proxy-kept"},
		"a later pull request":   {remembered: unset, after: unset + other, want: "create TXT"},
		"a later fork":           {remembered: unset, after: unset + other, unread: true, want: "provider-unavailable"},
		"beside one that says":   {remembered: on + ipv6, after: on + ipv6 + other, want: "create TXT; create AAAA"},
		"the command line":       {after: unset, want: "proxy-kept"},
		"the advice is followed": {remembered: on, after: off, want: "update A"},
		"the key stays":          {after: on, want: ""},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := start(t)
			applyAsPlanned(t, p, on)
			in := stepInput(t, p, test.after)
			if test.remembered != "" {
				in.Memory.Zone = declare(t, test.remembered)
			}
			if test.unread {
				in.ReadErr = provider.ErrUnavailable
			}
			plan, _ := reconcile.Step(in)
			if describe(plan) != test.want {
				t.Errorf("got %q, want %q", describe(plan), test.want)
			}
			for _, problem := range plan.Problems {
				advises := problem.Severity == record.Warning && problem.Line == 1 && strings.Contains(problem.Message, "proxied: false")
				if problem.Code == record.CodeProxyKept && !advises {
					t.Errorf("got %v", problem)
				}
			}
		})
	}
	if changes := reconcile.CompareFiles(declare(t, on), declare(t, unset)); len(changes) > 0 {
		t.Errorf("a fork's plan shows %v", changes)
	}
}

func TestEnterpriseZone(t *testing.T) {
	const records = "{name: www, type: A, value: 192.0.2.1, ttl: 30}, {name: www, type: TXT, value: a, ttl: 29}, {name: lan, type: A, value: 10.0.0.1, proxied: true}"
	p, server := start(t)
	for _, step := range []struct {
		plan    cloudflaretest.Plan
		foreign []stored
		want    string
	}{
		{plan: cloudflaretest.Pro, want: "provider-limit; provider-limit; provider-limit"},
		{plan: cloudflaretest.Enterprise, want: "create A; provider-limit; provider-limit"},
		// A private address behind the proxy shows that this zone may have them.
		{plan: cloudflaretest.Enterprise, foreign: []stored{{Name: "lan." + zone, Type: "A", Content: "10.0.0.1", TTL: 1, Proxied: true}}, want: "adopt A; provider-limit"},
	} {
		server.SetPlan(zone, step.plan)
		server.Put(zone, step.foreign...)
		if plan := applyAsPlanned(t, p, records); describe(plan) != step.want {
			t.Errorf("%s: got %q, want %q: %v", step.plan, describe(plan), step.want, plan.Problems)
		}
	}
	limits := p.Limits()
	if set := record.NewSet("www.example.org", record.A, 30, "192.0.2.1"); limits.Check("example.org", &set) == nil {
		t.Error("another zone takes a TTL of 30 too")
	}
}
