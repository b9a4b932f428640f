package webhook_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/reconcile/provider/webhook"
	"github.com/zonegate/zonegate/reconcile/provider/webhook/webhooktest"
	"github.com/zonegate/zonegate/zones/record"
)

const always = 1 << 30

func TestNewRefusesBadOptions(t *testing.T) {
	const url = "http://127.0.0.1:8888"
	for want, options := range map[string]webhook.Options{
		"must be https:// or http://": {},
		"takes no user":               {URL: "http://me:s3cret@127.0.0.1"},
		"has no ALIAS records":        {URL: url, Types: []record.Type{record.ALIAS}},
		"NS needs TXT":                {URL: url, Types: []record.Type{record.NS}},
		`not "bare"`:                  {URL: url, Quoting: "bare"},
	} {
		if _, err := webhook.New(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadTidiesTheListingAndLeavesTheRestAlone(t *testing.T) {
	weighted, proxied, negative, longer := endpoint("weighted."+zone, "A", "192.0.2.1"), endpoint("proxied."+zone, "A", "192.0.2.1"),
		endpoint("negative."+zone, "A", "192.0.2.1"), endpoint("mixed."+zone, "A", "192.0.2.2")
	weighted.SetIdentifier = "blue"
	proxied.Properties = []webhooktest.Property{{Name: "proxied", Value: "true"}}
	negative.TTL = -1
	longer.TTL = 600
	p, _ := start(t, webhooktest.Options{},
		weighted, endpoint("weighted."+zone, "A", "192.0.2.2"), proxied, negative, longer, endpoint("mixed."+zone, "A", "192.0.2.1"),
		endpoint("WWW.Example.com.", "cname", "Host.example.net"), endpoint(`\052.`+zone, "AAAA", "2001:DB8:0::1"),
		endpoint("text."+zone, "TXT", `"one" "two"`, `bare; \x`), endpoint(zone, "MX", "10 mail.example.net"), endpoint(zone, "NS", "ns.example.net"),
		endpoint("bad."+zone, "A", "nonsense"), endpoint("none."+zone, "A"), endpoint("two."+zone, "CNAME", "a.test", "b.test"),
		endpoint("notexample.com", "A", "192.0.2.1"))
	fixture.WantEqual(t, described(fixture.Read(t, p)), []string{
		"*.example.com AAAA 300 [2001:db8::1]",
		"bad.example.com A opaque",
		"example.com MX opaque",
		"mixed.example.com A 0 [192.0.2.1 192.0.2.2]",
		"negative.example.com A opaque",
		"none.example.com A opaque",
		"proxied.example.com A opaque",
		`text.example.com TXT 300 [bare; \x onetwo]`,
		"two.example.com CNAME opaque",
		"weighted.example.com A opaque",
		"www.example.com CNAME 300 [host.example.net.]",
	})
}

func TestBadAnswerIsNeverAZone(t *testing.T) {
	asWebhook := func(body string) standin.Interceptor {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			w.Header().Set("Content-Type", webhooktest.MediaType)
			standin.Answer(http.StatusOK, body)(w, r, next)
		}
	}
	const records, root, adjust = "GET /records", "GET /$", "POST /adjustendpoints"
	for _, c := range []struct {
		route  string
		answer standin.Interceptor
		want   string
	}{
		{records, asWebhook("null"), "the listing is null"},
		{records, asWebhook(""), "not the expected JSON"},
		{records, asWebhook("{}"), "not the expected JSON"},
		{records, asWebhook(`[{"dnsName":"a.example.com"`), "not the expected JSON"},
		{records, asWebhook(`[{"dnsName":7}]`), "not the expected JSON"},
		{records, asWebhook("[null]"), "without a usable name"},
		{records, asWebhook(`[{"dnsName":"a.example.com"}]`), "without a usable name or type"},
		{records, asWebhook(`[{"recordType":"A","dnsName":"` + strings.Repeat("a.", 1000) + `"}]`), "without a usable name"},
		{records, asWebhook("[" + strings.Repeat(" ", 32<<20) + "]"), "is over 33554432 bytes"},
		{records, standin.Answer(http.StatusInternalServerError, ""), "gave no reason"},
		{records, standin.Answer(http.StatusBadGateway, "the token s3cret is wrong"), "see the server's log"},
		{root, standin.Answer(http.StatusOK, "{}"), "check the URL"},
		{root, asWebhook(`{"regexInclude":"("}`), "bad pattern"},
		{adjust, asWebhook("null"), "drops every endpoint"},
		{adjust, asWebhook("[null]"), "drops every endpoint"},
		{adjust, standin.Answer(http.StatusBadRequest, ""), "adjusts endpoints"},
	} {
		p, server := start(t, webhooktest.Options{})
		server.Intercept(standin.On(c.route, 1, always, c.answer))
		_, err := p.Read(t.Context(), zone)
		wantError(t, err, provider.ErrUnavailable, c.want)
		wantError(t, fixture.Write(t, p, nil, fixture.Set(www, record.A, "192.0.2.1")), provider.ErrUnavailable, c.want)
		fixture.WantEqual(t, server.Lines(), nil)
	}
}

func TestZoneThatIsSuddenlyEmptyIsUnknown(t *testing.T) {
	p, server := start(t, webhooktest.Options{}, endpoint(www, "A", "192.0.2.1"), endpoint("www.example.org", "A", "192.0.2.1"))
	fixture.Read(t, p)
	server.Remove(www)
	for range 2 {
		_, err := p.Read(t.Context(), zone)
		wantError(t, err, provider.ErrUnavailable, "suddenly lists nothing in example.com")
	}
	wantError(t, fixture.Write(t, p, nil, fixture.Set(www, record.A, "192.0.2.1")), provider.ErrUnavailable, "suddenly lists nothing")

	server.Put(endpoint(www, "A", "192.0.2.2"))
	fixture.WantEqual(t, described(fixture.Read(t, p)), []string{"www.example.com A 300 [192.0.2.2]"})
}

func TestParentsDelegationDoesNotVouchForAnEmptyChildZone(t *testing.T) {
	p, server := start(t, webhooktest.Options{}, endpoint(zone, "NS", "ns.test"), endpoint(child, "NS", "ns.test"), endpoint("app."+child, "A", "192.0.2.1"))
	_, err := p.Read(t.Context(), child)
	wantError(t, err, nil, "")
	server.Remove("app." + child)
	_, err = p.Read(t.Context(), child)
	wantError(t, err, provider.ErrUnavailable, "suddenly lists nothing in "+child)
}

func TestZoneThatWeEmptiedIsBelievedAfterALateListing(t *testing.T) {
	p, server := start(t, webhooktest.Options{}, endpoint(www, "A", "192.0.2.1"))
	wantError(t, fixture.Write(t, p, fixture.Set(www, record.A, "192.0.2.1"), nil), nil, "")
	late := `[{"dnsName":"www.example.com","recordType":"A","targets":["192.0.2.1"]}]`
	server.Intercept(standin.On("GET /records", 1, 1, standin.Answer(http.StatusOK, late)))
	fixture.WantEqual(t, len(fixture.Read(t, p)), 1)
	fixture.WantEqual(t, len(fixture.Read(t, p)), 0)
}

func TestFilterSaysWhichZonesAreMissing(t *testing.T) {
	for _, c := range []struct {
		filter webhooktest.Filter
		zone   record.Name
		has    bool
	}{
		{webhooktest.Filter{}, zone, true},
		{webhooktest.Filter{Include: []string{""}}, zone, true},
		{webhooktest.Filter{Include: []string{"Example.COM."}}, zone, true},
		{webhooktest.Filter{Include: []string{".example.com"}}, zone, true},
		{webhooktest.Filter{Include: []string{"bücher.test"}}, "xn--bcher-kva.test", true},
		{webhooktest.Filter{Include: []string{"ample.com"}}, zone, false},
		{webhooktest.Filter{Include: []string{child}}, zone, false},
		{webhooktest.Filter{Include: []string{"com"}, Exclude: []string{zone}}, zone, false},
		{webhooktest.Filter{RegexInclude: `\.com$`}, zone, true},
		{webhooktest.Filter{RegexInclude: `\.org$`}, zone, false},
		{webhooktest.Filter{RegexExclude: `example`}, zone, false},
	} {
		p, _ := start(t, webhooktest.Options{Filter: c.filter})
		if _, err := p.Read(t.Context(), c.zone); (err == nil) != c.has {
			t.Errorf("%+v: %v", c.filter, err)
		}
	}
}

func TestExclusiveParentKeepsItsChildZone(t *testing.T) {
	for name, c := range map[string]struct {
		zones  []record.Name
		filter webhooktest.Filter
		listed []webhooktest.Endpoint
		policy string
	}{
		"in the policy":        {policy: child + ": {providers: [hook]}"},
		"in the configuration": {zones: []record.Name{zone, child}},
		"in the filter":        {filter: webhooktest.Filter{Include: []string{zone, child}}},
		"excluded":             {filter: webhooktest.Filter{Exclude: []string{child}}},
		"by its SOA":           {listed: []webhooktest.Endpoint{endpoint(child, "SOA", "ns.test. me.test. 1 1 1 1 1")}},
		"by its NS":            {listed: []webhooktest.Endpoint{endpoint(child, "NS", "ns.test")}},
		"by its marks":         {listed: []webhooktest.Endpoint{endpoint("x._zonegate."+child, "TXT", `"v=zonegate1"`)}},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, webhooktest.Options{Zones: []string{child}, Filter: c.filter}, c.listed...)
			server.Put(endpoint(child, "A", "192.0.2.2"), endpoint("app."+child, "A", "192.0.2.3"), endpoint(www, "A", "192.0.2.1"))
			want := server.Lines()
			server.Put(endpoint("notsub."+zone, "A", "192.0.2.9"))
			p := connect(t, server.URL, webhook.Options{Types: webhook.Types(), Zones: c.zones})
			converge(t, p, c.policy, "{name: www, type: A, ttl: 300, values: [192.0.2.1]}")
			fixture.WantEqual(t, server.Lines(), want)
			if c.policy == "" {
				wantError(t, fixture.Write(t, p, nil, fixture.Set("new."+child, record.A, "192.0.2.4")), provider.ErrRefused, child)
			}
		})
	}
}

func TestExclusiveParentKeepsTheNSOfAnEmptyChildZone(t *testing.T) {
	server := serve(t, webhooktest.Options{Zones: []string{child}}, endpoint(child, "NS", "ns.test"))
	converge(t, connect(t, server.URL, webhook.Options{Types: webhook.Types()}), "", "{name: www, type: A, ttl: 300, values: [192.0.2.1]}")
	fixture.WantEqual(t, server.Lines(), []string{"sub.example.com 300 NS ns.test", "www.example.com 300 A 192.0.2.1"})
}

func TestZonesShareAListing(t *testing.T) {
	const count = 200
	p, server := start(t, webhooktest.Options{})
	for i := range count {
		server.Put(endpoint(fmt.Sprintf("www.zone%d.test", i), "A", "192.0.2.1"))
	}
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() {
			sets, err := p.Read(t.Context(), record.Name(fmt.Sprintf("zone%d.test", i)))
			wantError(t, err, nil, "")
			fixture.WantEqual(t, described(sets), []string{fmt.Sprintf("www.zone%d.test A 300 [192.0.2.1]", i)})
		})
	}
	group.Wait()
	// It is one listing, unless the machine is so busy that a listing expires.
	if listings := server.Listings(); listings > count/10 {
		t.Errorf("%d zones cost %d listings", count, listings)
	}
}

// A server lists an ALIAS or a flattened CNAME in this way, and no file can declare either for it.
func TestExclusiveZoneKeepsACNAMEAtTheApex(t *testing.T) {
	p, server := start(t, webhooktest.Options{}, endpoint(zone, "CNAME", "site.example.net"))
	converge(t, p, "", "{name: www, type: A, ttl: 300, values: [192.0.2.1]}")
	fixture.WantEqual(t, server.Lines(), []string{"example.com 300 CNAME site.example.net", "www.example.com 300 A 192.0.2.1"})
}
