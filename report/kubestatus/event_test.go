package kubestatus

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// The problems are real ones, so that rewording a message that classify knows fails here.
func TestReasons(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"_policy.yaml": "zones: {example.com: {providers: [p]}}\nteams: {a: {names: [a.example.com], namespaces: [a]}}",
		"a.yaml":       "zones: {example.com: {discover: [{kind: Ingress}]}}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	estate, err := zones.LoadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	ips := []netip.Addr{netip.MustParseAddr("192.0.2.1")}
	for want, object := range map[string]*render.Object{
		"Normal WaitingForAddress": {Hosts: []string{"a.example.com"}},
		"Warning BadTTL":           {Hosts: []string{"a.example.com"}, IPs: ips, Annotations: map[string]string{"zonegate.io/ttl": "soon"}},
		"Warning NotGranted":       {Hosts: []string{"b.example.com"}, IPs: ips},
		"Warning Invalid":          {Hosts: []string{"a..example.com"}, IPs: ips},
	} {
		object.Ref = zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: "shop"}
		objects := render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": {object}}}}
		var got []string
		for _, problem := range render.Zone(estate.Zones["example.com"], "p", render.Sources{Cluster: objects}).Problems {
			e, _ := problemEvent(problem, objects)
			got = append(got, e.kind+" "+e.reason)
		}
		if !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	limits := provider.Limits{Types: record.Types(), MinTTL: 300}
	refusal := limits.Check("example.com", &record.Set{Type: "A", TTL: 5})
	if _, reason := classify(record.Errorf(record.CodeProviderLimit, record.Position{}, "%v", refusal)); reason != "BadTTL" {
		t.Errorf("%v has the reason %s", refusal, reason)
	}
}
