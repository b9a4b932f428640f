package render_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// loadGranted is load for a team with the given namespaces, and no right to Nodes.
func loadGranted(t *testing.T, namespaces, block string) *zones.Zone {
	t.Helper()
	estate := zones.Load("z", []zones.File{
		{Path: "z/_policy.yaml", Data: []byte("{zones: {e.com: {providers: pub}}, teams: {a: {names: e.com, namespaces: " + namespaces + "}, b: {names: b.e.com}}}")},
		{Path: "z/a.yaml", Data: []byte("zones: {e.com: {" + block + "}}")},
	}, nil)
	if problems := estate.Problems(); len(problems) > 0 {
		t.Fatal(problems)
	}
	return estate.Zones["e.com"]
}

// planned returns the one set that a zone has, once it is completed from the live one.
func planned(t *testing.T, zone *zones.Zone, sources render.Sources, live record.Set) *record.Set {
	t.Helper()
	desired := render.Zone(zone, "pub", sources).WithLiveAddresses(func(key record.Key) *record.Set {
		return map[record.Key]*record.Set{live.Key(): &live}[key]
	})
	if len(desired.Records) != 1 {
		t.Fatalf("got %v: %v", desired.Records, desired.Problems)
	}
	return desired.Records[0].Set
}

func TestUnknownMemberKeepsItsProxy(t *testing.T) {
	live := record.NewSet("x.e.com", record.A, 300, "192.0.2.1", "192.0.2.2")
	live.Proxied = record.On
	sources := in("a", ingress("i", "x.e.com", "192.0.2.1"))
	sources.Remote = map[zones.ClusterName]render.Cluster{"us": unreachable(nil)}
	for block, want := range map[string]record.Switch{
		// The Ingress in us may be what turned it on.
		"discover: {kind: Ingress, clusters: [local, us], proxied: false}":            record.On,
		"records: [{name: x, from: [ingress/a/i, 'us:ingress/a/i'], proxied: false}]": record.Off,
	} {
		if got := planned(t, loadGranted(t, "'*:a'", block), sources, live).Proxied; got != want {
			t.Errorf("%s: the proxy is %v, want %v", block, got, want)
		}
	}
}

func TestSetThatIsNotPooledIsNotJoinedWithTheLiveOne(t *testing.T) {
	sources := sourcesOf(t, object("externaldns.k8s.io/v1alpha1", "DNSEndpoint", "name: d, namespace: a",
		"spec: {endpoints: [{dnsName: x.e.com, recordType: TXT, targets: ['v=spf1 mx -all']}]}"))
	sources.Remote = map[zones.ClusterName]render.Cluster{"us": nil}
	live := record.NewSet("x.e.com", record.TXT, 300, "v=spf1 a -all")
	got := planned(t, loadGranted(t, "'*:a'", "discover: {kind: DNSEndpoint, clusters: [local, us]}"), sources, live)
	if !got.SameValues(&live) {
		t.Errorf("got %q, want the live value alone", got.Values)
	}
}

// The kinds of a cluster fail and come back one by one.
func TestRouteWhoseGatewayIsUnknownKeepsItsShare(t *testing.T) {
	served := func(address string) string {
		return gateway("g", address, listener("l", "x.e.com")) + route("", "g='True'")
	}
	zone := loadGranted(t, "'*:a'", "discover: {kind: HTTPRoute, clusters: [local, us]}")
	live := record.NewSet("x.e.com", record.A, 300, "192.0.2.1", "192.0.2.2")
	for _, wasListed := range []bool{true, false} {
		sources, us := sourcesOf(t, served("192.0.2.1")), sourcesOf(t, served("192.0.2.2")).Cluster
		us[zones.HTTPRoute].Namespaces["a"][0].Ref.Cluster = "us"
		down := render.Listing{Err: errors.New("no answer")}
		if wasListed {
			down.LastKnown = us[zones.Gateway].Namespaces
		}
		us[zones.Gateway] = down
		sources.Remote = map[zones.ClusterName]render.Cluster{"us": us}
		if got := planned(t, zone, sources, live); !slices.Equal(got.Values, live.Values) {
			t.Errorf("listed before: %v; got %q, want %q", wasListed, got.Values, live.Values)
		}
	}
}

func TestUnreadableObjectKeepsItsShare(t *testing.T) {
	unread := ingress("i", "")
	unread.Fault = "spec.rules is not a list"
	sources := in("a", ingress("i", "x.e.com", "192.0.2.1"))
	sources.Remote = map[zones.ClusterName]render.Cluster{"us": ingresses("us", "a", unread)}
	live := record.NewSet("x.e.com", record.A, 300, "192.0.2.1", "192.0.2.2")
	if got := planned(t, loadGranted(t, "'*:a'", "discover: {kind: Ingress, clusters: [local, us]}"), sources, live); !slices.Equal(got.Values, live.Values) {
		t.Errorf("got %q, want %q", got.Values, live.Values)
	}
}

func TestNodeWithNoAddressIsNoMemberOfAnyPool(t *testing.T) {
	zone := load(t, "discover: [{kind: Node, labels: role=a}, {kind: Node, labels: role=b}]")
	live := record.NewSet("x.e.com", record.A, 300, "192.0.2.1", "192.0.2.2")
	for cordoned, want := range []string{"192.0.2.2", "192.0.2.1"} {
		sources := sourcesOf(t, node("1", "a", "192.0.2.1")+node("2", "b", "192.0.2.2"))
		sources.Cluster[zones.Node].Namespaces[""][cordoned].Cordoned = true
		if got := planned(t, zone, sources, live); !slices.Equal(got.Values, []string{want}) {
			t.Errorf("got %q, want only %s", got.Values, want)
		}
	}
}
