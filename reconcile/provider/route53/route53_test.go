package route53_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone = "example.com"
	alb  = "web-1.us-east-1.elb.amazonaws.com."
	nlb  = "web-2.elb.eu-west-1.amazonaws.com."
)

func fixed(secret string) provider.Credential {
	return func(context.Context) (string, error) { return secret, nil }
}

// isolate keeps the SDK away from this machine's AWS settings and from any metadata service.
func isolate(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // restores it after the test
			must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	setFile(t, "AWS_CONFIG_FILE", "")
	setFile(t, "AWS_SHARED_CREDENTIALS_FILE", "")
}

func setFile(t *testing.T, variable, content string) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	t.Setenv(variable, path)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*route53test.Server
	p  *route53.Provider
	id string
}

func start(t *testing.T, sets ...route53test.Set) *fixture {
	isolate(t)
	f := &fixture{Server: route53test.New(t)}
	f.id = f.AddZone(zone, false)
	f.Put(f.id, sets...)
	f.p = f.connect(t, route53.Options{})
	return f
}

func (f *fixture) connect(t *testing.T, options route53.Options) *route53.Provider {
	options.URL, options.RequestsPerMinute = f.URL, 6_000_000
	if options.Profile == "" {
		options.AccessKeyID = fixed(route53test.AccessKeyID)
		if options.SecretAccessKey == nil {
			options.SecretAccessKey = fixed(route53test.SecretAccessKey + "\n")
		}
	}
	p, err := route53.New(options)
	must(t, err)
	return p
}

func (f *fixture) read(t *testing.T) []record.Set {
	t.Helper()
	sets, err := f.p.Read(t.Context(), zone)
	must(t, err)
	return sets
}

func (f *fixture) write(t *testing.T, before, after *record.Set) error {
	return f.p.Write(t.Context(), zone, []provider.Edit{{Before: before, After: after}})
}

// failWrites gives the faults to the next writes, one each.
func (f *fixture) failWrites(faults ...route53test.Fault) {
	f.Inject(func(r *http.Request) (fault *route53test.Fault) {
		if r.Method == http.MethodPost && len(faults) > 0 {
			fault, faults = &faults[0], faults[1:]
		}
		return fault
	})
}

func www(typ record.Type, values ...string) *record.Set {
	return new(record.NewSet("www."+zone, typ, 300, values...))
}

func expectError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
	for _, other := range []error{provider.ErrAuth, provider.ErrRefused, provider.ErrStale, provider.ErrUnavailable} {
		if !errors.Is(kind, other) && errors.Is(err, other) {
			t.Errorf("%v is also %q", err, other)
		}
	}
}

func TestConformance(t *testing.T) {
	const wrong = "wrong-s3cret"
	f := start(t, weighted("blue"), weighted("green"))
	providertest.Run(t, providertest.Harness{
		Provider: f.p,
		Zone:     zone,
		PutForeign: func(set record.Set) error {
			f.Put(f.id, route53test.NewSet(string(set.Name), string(set.Type), int(set.TTL), set.ZoneText()...))
			return nil
		},
		AliasTargets:    [2]string{alb, nlb},
		MissingZone:     "example.biz",
		WrongCredential: f.connect(t, route53.Options{SecretAccessKey: fixed(wrong)}),
		WrongSecret:     wrong,
	})
	if got := f.Sets(f.id, "split."+zone); len(got) != 2 {
		t.Errorf("the weighted sets are now %v", got)
	}
}

func TestBadOptions(t *testing.T) {
	for text, options := range map[string]route53.Options{
		"or neither":     {AccessKeyID: fixed("a")},
		"not both":       {AccessKeyID: fixed("a"), SecretAccessKey: fixed("b"), Profile: "p"},
		"hosted zone id": {ZoneIDs: map[record.Name]string{zone: "Z1/rrset"}},
		"https://":       {URL: "example.net"},
		"negative":       {RequestsPerMinute: -1},
	} {
		if _, err := route53.New(options); !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestTheChainLoadsOnUseAndLeaksNothing(t *testing.T) {
	f := start(t)
	f.p = f.connect(t, route53.Options{Profile: "dns"})
	_, err := f.p.Read(t.Context(), zone)
	expectError(t, err, provider.ErrAuth, "dns")

	const profile = "[dns]\nregion = eu-west-1\naws_access_key_id = " + route53test.AccessKeyID + "\naws_secret_access_key = "
	setFile(t, "AWS_SHARED_CREDENTIALS_FILE", profile+route53test.SecretAccessKey)
	f.read(t)

	setFile(t, "AWS_SHARED_CREDENTIALS_FILE", profile+"wrong\naws_session_token = t0ken")
	_, err = f.connect(t, route53.Options{Profile: "dns"}).Read(t.Context(), zone)
	expectError(t, err, provider.ErrAuth, "x-amz-security-token:[redacted]")
}

func TestZonesOfOneName(t *testing.T) {
	f := start(t, route53test.NewSet("www."+zone, "A", 300, "192.0.2.1"))
	f.SetPageSize(1)
	f.AddZone("a."+zone, true)
	expect := func(options route53.Options, want string) {
		t.Helper()
		p := f.connect(t, options)
		sets, err := p.Read(t.Context(), zone)
		if err != nil {
			expectError(t, err, provider.ErrUnavailable, want)
		} else if len(sets) != 1 || sets[0].Values[0] != want || p.Limits().Public == options.Private {
			t.Errorf("got %v, want %s", sets, want)
		}
	}
	expect(route53.Options{Private: true}, "private: false")
	private := f.AddZone(zone, true)
	f.Put(private, route53test.NewSet("www."+zone, "A", 300, "10.0.0.1"))
	expect(route53.Options{}, "192.0.2.1")
	expect(route53.Options{Private: true}, "10.0.0.1")
	second := f.AddZone(zone, true)
	expect(route53.Options{Private: true}, private+", "+second+"); give the id of the right one under the provider's zoneIDs")
	ids := func(id string) map[record.Name]string { return map[record.Name]string{zone: id} }
	expect(route53.Options{Private: true, ZoneIDs: ids("/hostedzone/" + private)}, "10.0.0.1")
	expect(route53.Options{ZoneIDs: ids(private)}, "is private")
	expect(route53.Options{ZoneIDs: ids(f.AddZone("example.org", false))}, `"example.org", not example.com`)
	expect(route53.Options{ZoneIDs: ids("ZGONE")}, "NoSuchHostedZone")
}

func TestLimits(t *testing.T) {
	limits := start(t).p.Limits()
	var large []string
	for i := range 9 {
		large = append(large, strings.Repeat(fmt.Sprint(i), 2000))
	}
	for text, set := range map[string]*record.Set{
		"not to example.net.":   www(record.ALIAS, "example.net."),
		"in a known region":     www(record.ALIAS, "a.xx-none-1.elb.amazonaws.com."),
		"at most 4000":          www(record.TXT, strings.Repeat("é", 500)),
		"at most 16000":         www(record.TXT, large...),
		"has no DNAME":          www(record.DNAME, "example.net."),
		"no NS at a wildcard":   new(record.NewSet("*."+zone, record.NS, 300, "example.net.")),
		"has no URI":            www(record.URI, `1 1 "https://example.net/"`),
		"to its own name":       www(record.ALIAS, "www.example.com."),
		"at most 32767":         www(record.HTTPS, "32768 ."),
		"name, not key65000":    www(record.SVCB, `1 . alpn="a key1=b" key65000="x"`),
		"only to an AWS load b": www(record.ALIAS, alb+"example.net."),
	} {
		if err := limits.Check(zone, set); !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}
