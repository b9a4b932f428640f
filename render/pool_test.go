package render_test

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// ingresses is a cluster whose objects are in the given namespace.
func ingresses(cluster zones.ClusterName, namespace string, objects ...*render.Object) render.Cluster {
	for _, object := range objects {
		object.Ref.Cluster, object.Ref.Namespace = cluster, namespace
	}
	return render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{namespace: objects}}}
}

// unreachable is a cluster that was last seen as given, or never if that is nil.
func unreachable(last render.Cluster) render.Cluster {
	return render.Cluster{zones.Ingress: {Err: errors.New("no answer"), LastKnown: last[zones.Ingress].Namespaces}}
}

func TestPools(t *testing.T) {
	const (
		list   = `records: [{name: x, from: [ingress/a/i, "us:ingress/pr-1/i"]}]`
		rule   = "discover: {kind: Ingress, clusters: [local, us]}"
		target = "discover: {kind: Ingress, clusters: [eu, us], labels: '!edge', target: %s}"
		both   = "x A 192.0.2.1,192.0.2.2"
		// kept is what is planned if the live address 192.0.2.9 may be the other cluster's.
		kept = "x A 192.0.2.1,192.0.2.9; source-unknown"
	)
	there := func(host string, more ...string) render.Cluster {
		return ingresses("us", "pr-1", ingress("i", host, more...))
	}
	edge := func(address string) *render.Object {
		object := ingress("edge", "", address)
		object.Labels = map[string]string{"edge": ""}
		return object
	}
	for name, c := range map[string]struct {
		block string
		us    render.Cluster
		want  string
	}{
		"a list":                         {block: list, us: there("", "192.0.2.2"), want: both},
		"both families":                  {block: list, us: there("", "2001:db8::2"), want: "x A 192.0.2.1; x AAAA 2001:db8::2"},
		"a list with the WAN IP":         {block: "records: [{name: x, from: [ingress/a/i, wan]}]", want: "x A 192.0.2.1,203.0.113.1"},
		"a member is unreachable":        {block: list, us: unreachable(nil), want: kept},
		"a member is missing":            {block: list, us: ingresses("us", "pr-1"), want: kept},
		"a member has no address":        {block: list, us: there(""), want: kept},
		"a member has a host name":       {block: list, us: there("", "lb.net"), want: kept},
		"a rule":                         {block: rule, us: there("x.e.com", "192.0.2.2"), want: both},
		"a rule reads home by default":   {block: "discover: {kind: Ingress}", us: there("x.e.com", "192.0.2.2"), want: "x A 192.0.2.1"},
		"a bare namespace is home's":     {block: rule, us: ingresses("us", "a", ingress("i", "x.e.com", "192.0.2.2")), want: "x A 192.0.2.1"},
		"an object has no address":       {block: rule, us: there("x.e.com"), want: kept},
		"a cluster was never seen":       {block: rule, us: unreachable(nil), want: kept},
		"a cluster last had the name":    {block: rule, us: unreachable(there("x.e.com", "192.0.2.2")), want: kept},
		"a cluster last had other names": {block: rule, us: unreachable(there("y.e.com", "192.0.2.2")), want: "x A 192.0.2.1; source-unknown"},
		"a cluster is not configured":    {block: "discover: {kind: Ingress, clusters: [local, ap]}", want: "x A 192.0.2.1,192.0.2.9; invalid"},
		"a target in the own cluster":    {block: fmt.Sprintf(target, "ingress/edge/edge"), us: there("x.e.com"), want: "x A 192.0.2.7,192.0.2.8"},
		"a target in a cluster by name":  {block: fmt.Sprintf(target, "'us:ingress/edge/edge'"), us: there("x.e.com"), want: "x A 192.0.2.8"},
		"a target that is not there":     {block: fmt.Sprintf(target, "ingress/edge/none"), us: there("y.e.com"), want: "source-unknown; source-unknown"},
		"a target that may not be read":  {block: "discover: {kind: Ingress, clusters: us, target: ingress/a/i}", us: there("x.e.com"), want: "not-granted"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := zones.Load("z", []zones.File{
				{Path: "z/_policy.yaml", Data: []byte(`{zones: {e.com: {providers: pub}}, teams: {a: {names: e.com, namespaces: [a, "us:pr-*", "*:edge"]}}}`)},
				{Path: "z/a.yaml", Data: []byte("zones: {e.com: {" + c.block + "}}")},
			}, nil)
			if problems := estate.Problems(); len(problems) > 0 {
				t.Fatal(problems)
			}
			sources := render.Sources{
				Cluster: ingresses(zones.Home, "a", ingress("i", "x.e.com", "192.0.2.1")), HomeName: "eu",
				Remote: map[zones.ClusterName]render.Cluster{"us": c.us}, WAN: render.WAN{V4: netip.MustParseAddr("203.0.113.1")},
			}
			for cluster, address := range map[zones.ClusterName]string{zones.Home: "192.0.2.7", "us": "192.0.2.8"} {
				if namespaces := sources.In(cluster)[zones.Ingress].Namespaces; namespaces != nil {
					namespaces["edge"] = ingresses(cluster, "edge", edge(address))[zones.Ingress].Namespaces["edge"]
				}
			}
			live := record.NewSet("x.e.com", record.A, 300, "192.0.2.9")
			desired := render.Zone(estate.Zones["e.com"], "pub", sources).WithLiveAddresses(func(key record.Key) *record.Set {
				return map[record.Key]*record.Set{live.Key(): &live}[key]
			})
			var got []string
			for _, r := range desired.Records {
				got = append(got, fmt.Sprintf("%s %s %s", r.Name.Relative("e.com"), r.Type, strings.Join(r.Values, ",")))
			}
			for _, problem := range desired.Problems {
				got = append(got, string(problem.Code))
			}
			if got := strings.Join(got, "; "); got != c.want {
				t.Errorf("got %q, want %q: %v", got, c.want, desired.Problems)
			}
			if record.HasErrors(desired.Problems) || strings.Contains(c.want, "source-unknown") {
				if !desired.Keeps("a", record.Key{Name: "x.e.com", Type: record.AAAA}) {
					t.Error("a live address of the other family would be deleted")
				}
			}
		})
	}
}

func TestPartialSetReplacesNoOther(t *testing.T) {
	zone := load(t, "records: [{name: x, from: [ingress/a/i, ingress/a/gone]}]")
	live := record.NewSet("x.e.com", record.CNAME, 300, "lb.net.")
	desired := render.Zone(zone, "pub", in("a", ingress("i", "", "192.0.2.1"))).WithLiveAddresses(func(key record.Key) *record.Set {
		return map[record.Key]*record.Set{live.Key(): &live}[key]
	})
	if len(desired.Records) > 0 || !desired.Keeps("a", live.Key()) {
		t.Errorf("the live CNAME gives way to %v", desired.Records)
	}
}
