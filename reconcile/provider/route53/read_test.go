package route53_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
)

func weighted(identifier string) route53test.Set {
	set := route53test.NewSet("split."+zone, "TXT", 60, `"`+identifier+`"`)
	set.SetIdentifier, set.Weight = identifier, new(1)
	return set
}

func alias(label, typ, target, id string, health bool) route53test.Set {
	return route53test.Set{Name: label + "." + zone + ".", Type: typ, Alias: &route53test.Alias{DNSName: target, HostedZoneID: id, EvaluateTargetHealth: health}}
}

const albZone, nlbZone = "Z35SXDOTRQ7X7K", "Z2IFOLAFXWLO4F"

func TestReadAtEveryPageSize(t *testing.T) {
	checked := route53test.NewSet("checked."+zone, "A", 60, "192.0.2.1")
	checked.HealthCheckID = "1"
	routed := alias("routed", "A", alb, albZone, false)
	routed.SetIdentifier, routed.Weight = "only", new(0)
	f := start(t, checked, routed, weighted("a"), weighted("b"), weighted("c"),
		route53test.NewSet("*."+zone, "TXT", 60, `"caf\303\251 \\101" "\101\056"`),
		route53test.NewSet("bad."+zone, "TXT", 60, `"\089"`),
		route53test.NewSet("dotless."+zone, "MX", 60, "10 Mail.example.net"),
		route53test.NewSet("dotless."+zone, "HTTPS", 60, "1 pool.example.net port=8443", "2 ."),
		alias("bucket", "A", "s3-website-us-east-1.amazonaws.com.", "Z3AQBSTGFYJSTF", false),
		alias("pair", "A", "dualstack."+alb, albZone, true), alias("pair", "AAAA", alb, albZone, false),
		alias("torn", "A", alb, albZone, false), alias("torn", "AAAA", nlb, nlbZone, false),
		alias("v6", "AAAA", alb, albZone, false),
	)
	want := []string{
		`* TXT café \101A.`, "bad TXT opaque", "bucket ALIAS s3-website-us-east-1.amazonaws.com.", "checked A opaque",
		`dotless HTTPS 1 pool.example.net. port="8443",2 .`, "dotless MX 10 mail.example.net.", "pair ALIAS " + alb,
		"routed A opaque", "split TXT opaque", "torn A opaque", "torn AAAA opaque", "v6 AAAA opaque",
	}
	for _, size := range []int{1, 2, 3, 300} {
		f.SetPageSize(size)
		var got []string
		for _, set := range f.read(t) {
			value := strings.Join(set.Values, ",")
			if set.Opaque {
				value = "opaque"
				expectError(t, f.write(t, &set, nil), provider.ErrRefused, "")
			}
			got = append(got, fmt.Sprint(set.Name.Relative(zone), " ", set.Type, " ", value))
		}
		if !slices.Equal(got, want) || f.Writes() > 0 {
			t.Errorf("pages of %d gave %q and %d writes, want %q", size, got, f.Writes(), want)
		}
	}
}

func TestABrokenPageIsNeverAShortList(t *testing.T) {
	for name, fault := range map[string]route53test.Fault{
		"dropped":   {},
		"down":      {Status: 503, Code: "ServiceUnavailable"},
		"throttled": {Status: 400, Code: "Throttling"},
		"invalid":   {Status: 400, Code: "InvalidInput"},
		"empty":     {Mangle: func([]byte) []byte { return nil }},
		"a portal":  {Mangle: func([]byte) []byte { return []byte("<html><p>Sign in</p></html>") }},
		"cut":       {Mangle: func(body []byte) []byte { return body[:bytes.Index(body, []byte("<IsTruncated>"))] }},
		"no cursor": {Mangle: func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("NextRecordName"), []byte("Other")) }},
		"a loop": {Mangle: func(body []byte) []byte {
			return bytes.ReplaceAll(body, []byte("Identifier>c<"), []byte("Identifier>a<"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, weighted("a"), weighted("b"), weighted("c"))
			f.SetPageSize(2)
			f.Inject(func(r *http.Request) *route53test.Fault {
				if r.URL.Query().Has("name") {
					return &fault
				}
				return nil
			})
			_, err := f.p.Read(t.Context(), zone)
			expectError(t, err, provider.ErrUnavailable, "")
		})
	}
}

func TestReadOutlastsThrottling(t *testing.T) {
	f := start(t, weighted("a"), weighted("b"))
	f.SetPageSize(1)
	count := 0
	f.Inject(func(*http.Request) *route53test.Fault {
		if count++; count%3 != 0 {
			return &route53test.Fault{Status: 400, Code: "Throttling", Message: "Rate exceeded"}
		}
		return nil
	})
	if sets := f.read(t); len(sets) != 1 || len(sets[0].Values) != 2 {
		t.Errorf("got %v", sets)
	}
}
