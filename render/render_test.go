package render_test

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func load(t testing.TB, block string) *zones.Zone {
	t.Helper()
	estate := zones.Load("z", []zones.File{
		{Path: "z/_policy.yaml", Data: []byte(`zones: {e.com: {providers: [pub, lan], ignore: old.e.com}}
teams: {a: {names: e.com, namespaces: a, nodes: true}, b: {names: b.e.com}}`)},
		{Path: "z/a.yaml", Data: []byte("zones: {e.com: {" + block + "}}")},
	}, nil)
	if problems := estate.Problems(); len(problems) > 0 {
		t.Fatal(problems)
	}
	return estate.Zones["e.com"]
}

// ingress takes addresses, and annotations as key=value. The longer its name, the older it is.
func ingress(name, hosts string, more ...string) *render.Object {
	o := &render.Object{
		Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: name}, Hosts: strings.Fields(hosts),
		Created: time.Unix(int64(-len(name)), 0), Annotations: map[string]string{},
	}
	for _, text := range more {
		if key, value, ok := strings.Cut(text, "="); ok {
			o.Annotations[key] = value
		} else if ip, err := netip.ParseAddr(text); err == nil {
			o.IPs = append(o.IPs, ip)
		} else {
			o.Hostnames = append(o.Hostnames, text)
		}
	}
	return o
}

func in(namespace string, objects ...*render.Object) render.Sources {
	return render.Sources{
		WAN:     render.WAN{V4: netip.MustParseAddr("203.0.113.1")},
		Cluster: render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{namespace: objects}}},
	}
}

func TestZone(t *testing.T) {
	const (
		follow = "records: [{name: x, from: ingress/a/i}]"
		rule   = "discover: {kind: Ingress}"
		ip     = "192.0.2.1"
		xA     = "x A 300 192.0.2.1"
	)
	failed := render.Sources{Cluster: render.Cluster{zones.Ingress: {Err: errors.New("forbidden")}}}
	plain, unread := ingress("i", "x.e.com", ip), ingress("j", "")
	unread.Fault = "spec.rules is not a list"
	for name, c := range map[string]struct {
		block   string
		sources render.Sources
		// want lists the records, the problems' codes, and "keeps" if a live A at x would stay.
		want string
	}{
		"wan":                 {"records: [{name: x, from: wan}]", in("a"), "x A 300 203.0.113.1"},
		"wan unknown":         {"records: [{name: x, from: wan}]", render.Sources{}, "source-unknown; keeps"},
		"only IPv6 unknown":   {"records: [{name: x, type: AAAA, from: wan}]", in("a"), "source-unknown; keeps"},
		"IPv6 beside a rule":  {rule + ", records: [{name: x, type: AAAA, from: wan}]", in("a", plain), xA + "; source-unknown"},
		"own family only":     {rule + ", records: [{name: x, type: A, value: 192.0.2.9}]", in("a", ingress("i", "x.e.com", ip, "fd21::2")), "x A 300 192.0.2.9; x AAAA 300 fd21::2"},
		"other family waits":  {rule + ", records: [{name: x, type: AAAA, value: 'fd21::9'}]", in("a", ingress("i", "x.e.com")), "x AAAA 300 fd21::9; keeps"},
		"file beats a host":   {rule + ", records: [{name: x, type: AAAA, value: 'fd21::9'}]", in("a", ingress("i", "x.e.com", "lb.net")), "x AAAA 300 fd21::9"},
		"both families":       {follow, in("a", ingress("i", "", ip, "fd21::2")), xA + "; x AAAA 300 fd21::2"},
		"host":                {follow, in("a", ingress("i", "", "LB.example.net")), "x CNAME 300 lb.example.net."},
		"host at the apex":    {"records: [{name: '@', from: ingress/a/i}]", in("a", ingress("i", "", "lb.net")), "@ ALIAS 300 lb.net."},
		"host beside TXT":     {"records: [{name: x, from: ingress/a/i}, {name: x, type: TXT, value: t}]", in("a", ingress("i", "", "lb.net")), "x TXT 300 t; conflict; keeps"},
		"own name":            {follow, in("a", ingress("i", "", "x.e.com")), "source-unknown; keeps"},
		"object missing":      {follow, in("a"), "source-unknown; keeps"},
		"other horizon":       {"records: [{name: x, from: wan, providers: lan}]", in("a"), ""},
		"discovered":          {rule, in("a", plain), xA},
		"no cluster":          {rule, render.Sources{}, "source-unknown; keeps"},
		"failed read":         {rule, failed, "source-unknown; keeps"},
		"no address":          {rule, in("a", ingress("i", "x.e.com")), "source-unknown; keeps"},
		"other namespace":     {rule, in("b", plain), ""},
		"other label":         {"discover: {kind: Ingress, labels: dns=public}", in("a", plain), ""},
		"other class":         {"discover: {kind: Ingress, class: nginx}", in("a", plain), ""},
		"outside the grant":   {rule, in("a", ingress("i", "*.B.e.com. x.old.e.com x._zonegate.e.com xe.com", ip)), "not-granted; not-granted; not-granted; not-granted"},
		"annotated trespass":  {rule, in("a", ingress("i", "", ip, "zonegate.io/hostname=b.e.com, x.e.com")), xA + "; not-granted"},
		"external-dns prefix": {rule, in("a", ingress("i", "x.e.com", "external-dns.alpha.kubernetes.io/ttl=1m", "zonegate.io/target=wan")), "x A 60 203.0.113.1"},
		"rule's target wins":  {"discover: {kind: Ingress, target: 192.0.2.1}", in("a", ingress("i", "x.e.com", "zonegate.io/target=wan")), xA},
		"bad annotation":      {rule, in("a", ingress("i", "x.e.com", ip, "zonegate.io/target=no where"), ingress("j", "y.e.com", ip)), "y A 300 192.0.2.1; invalid; keeps"},
		"unreadable hosts":    {rule, in("a", ingress("i", "y.e.com", ip), unread), "y A 300 192.0.2.1; invalid; keeps"},
		"older wins":          {rule, in("a", ingress("i", "x.e.com", "lb.net"), ingress("older", "x.e.com", ip)), xA + "; conflict"},
		"addresses pool":      {rule, in("a", ingress("i", "x.e.com", "192.0.2.2"), ingress("older", "x.e.com", ip)), xA + ",192.0.2.2"},
		"file wins":           {rule + ", records: [{name: x, type: CNAME, value: f.net}]", in("a", plain), "x CNAME 300 f.net."},
	} {
		desired := render.Zone(load(t, c.block), "pub", c.sources)
		var got []string
		for _, r := range desired.Records {
			got = append(got, fmt.Sprintf("%s %s %d %s", r.Name.Relative("e.com"), r.Type, r.TTL, strings.Join(r.Values, ",")))
		}
		for _, problem := range desired.Problems {
			if got = append(got, string(problem.Code)); problem.Code == record.CodeInvalid && problem.Object == "" {
				t.Errorf("%s: the problem names no object", name)
			}
		}
		if desired.Keeps("a", record.Key{Name: "x.e.com", Type: record.A}) {
			got = append(got, "keeps")
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNeedsSeeOnlyWhatIsRead(t *testing.T) {
	var needs render.Needs
	needs.Add(load(t, "records: [{name: x, from: ingress/a/i}]"))
	noWAN := in("a")
	noWAN.WAN = render.WAN{}
	for name, c := range map[string]struct {
		after  render.Sources
		differ bool
	}{
		"its namespace": {in("a", ingress("i", "")), true}, "the cluster lost": {render.Sources{}, true},
		"another namespace": {in("b", ingress("i", "")), false}, "the WAN IP": {noWAN, false},
	} {
		if got := needs.Differ(in("a"), c.after); got != c.differ {
			t.Errorf("%s: Differ is %v", name, got)
		}
	}
}
