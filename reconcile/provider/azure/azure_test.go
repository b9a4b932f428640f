package azure_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/azure"
	"github.com/zonegate/zonegate/reconcile/provider/azure/azuretest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

func TestConformance(t *testing.T) {
	keptByAzure := map[bool]string{
		false: `{"TTL":60,"targetResource":{"id":"/subscriptions/x/publicIPAddresses/web"}}`,
		true:  `{"ttl":10,"aRecords":[{"ipv4Address":"10.0.0.4"}],"isAutoRegistered":true}`,
	}
	for name, private := range services {
		t.Run(name, func(t *testing.T) {
			p, server := start(t, azuretest.Options{Private: private}, azuretest.Set{Name: "vm", Type: "A", Properties: keptByAzure[private]})
			providertest.Run(t, providertest.Harness{
				Provider:        p,
				Zone:            zone,
				MissingZone:     "example.org",
				WrongCredential: connect(t, server, azure.Options{Private: private, ClientSecret: fixture.Credential("wrong-s3cret")}),
				WrongSecret:     "wrong-s3cret",
			})
		})
	}
}

func TestNewRefusesBadOptions(t *testing.T) {
	for want, spoil := range map[string]func(*azure.Options){
		"subscription's id":     func(o *azure.Options) { o.Subscription = "Production" },
		"resource group's name": func(o *azure.Options) { o.ResourceGroup = ".." },
		"tenant's id":           func(o *azure.Options) { o.TenantID = "a/b" },
		"a scheme and a host":   func(o *azure.Options) { o.URL = "https://a.test/subscriptions" },
		"no user, password":     func(o *azure.Options) { o.URL = "https://u:s3cret@a.test" },
		"negative":              func(o *azure.Options) { o.RequestsPerMinute = -1 },
	} {
		options := azure.Options{Subscription: azuretest.Subscription, ResourceGroup: "dns"}
		spoil(&options)
		if _, err := azure.New(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func addresses(count int) *record.Set {
	var values []string
	for i := range count {
		values = append(values, fmt.Sprint("192.0.2.", i))
	}
	return set(www, record.A, values...)
}

// Sets at a limit must read back from the stand-in, and sets beyond it must fail before any request.
func TestLimits(t *testing.T) {
	for _, c := range []struct {
		private bool
		set     *record.Set
		want    string
	}{
		{set: addresses(20)},
		{set: addresses(21), want: "at most 20 values"},
		{set: new(record.NewSet(www, record.A, 0, "192.0.2.1")), want: "TTL from 1"},
		{set: set(www, record.TXT, strings.Repeat("x", 4000), strings.Repeat("y", 96))},
		{set: set(www, record.TXT, strings.Repeat("x", 4000), strings.Repeat("y", 97)), want: "at most 4096"},
		{set: set(www, record.TXT, "", "a"), want: "no empty TXT"},
		{set: set(www, record.TXT, "café"), want: "printable ASCII"},
		{set: set(www, record.MX, "0 ."), want: "no null MX"},
		{set: set("_sip._tcp."+zone, record.SRV, "0 0 0 .")},
		{set: set("*."+zone, record.NS, "ns.example.net."), want: "wildcard"},
		{set: set("_a+b."+zone, record.NS, "ns.example.net."), want: "in a name"},
		{set: set(www, record.CAA, `0 issue ""`, `0 iodef "mailto:\"a\\b\"@example.net"`)},
		{set: set(www, record.CAA, `0 iodef "\255"`), want: "printable ASCII"},
		{private: true, set: set(www, record.CAA, `0 issue ";"`), want: "has no CAA"},
		{private: true, set: set(www, record.NS, "ns.example.net."), want: "has no NS"},
	} {
		p, server := start(t, azuretest.Options{Private: c.private})
		err := write(t, p, nil, c.set)
		if c.want == "" {
			wantError(t, err, nil, "")
			fixture.WantEqual(t, read(t, p), []record.Set{*c.set})
		} else {
			wantError(t, err, provider.ErrRefused, c.want)
			fixture.WantEqual(t, server.Methods(), nil)
		}
	}
}

func TestQuotaIsLearnedByRead(t *testing.T) {
	p, _ := start(t, azuretest.Options{MaxSets: 3, MaxValues: 30})
	early := p.Limits()
	read(t, p)
	limits := p.Limits()
	quota := limits.QuotaOf(zone)
	fixture.WantEqual(t, []int{early.QuotaOf(zone).Max, quota.Max, quota.Unlisted, quota.SizeOf(addresses(5))}, []int{0, 3, 2, 1})
	if limits.Check(zone, addresses(31)) == nil || limits.Check("example.org", addresses(21)) == nil {
		t.Error("the raised limit on values holds beyond itself or its zone")
	}
	wantError(t, write(t, p, nil, addresses(30)), nil, "")
	wantError(t, write(t, p, nil, set(zone, record.A, "192.0.2.1")), provider.ErrZoneFull, "maximum number")
	wantError(t, write(t, p, addresses(30), addresses(1)), nil, "")
}
