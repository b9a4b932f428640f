package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

func TestTakeOverFromExternalDNSChangesNoAnswer(t *testing.T) {
	const marker = ` TXT "heritage=external-dns,external-dns/owner=default"` + "\n"
	zone := "shop A 192.0.2.1\nshop" + marker + "a-shop" + marker +
		"shop AAAA 2001:db8::1\naaaa-shop" + marker +
		"api 60 CNAME lb.example.net.\ncname-api" + marker +
		"*.apps A 192.0.2.2\na-*.apps" + marker +
		"other A 192.0.2.3\na-other" + strings.Replace(marker, "default", "staging", 1)
	const objects = `{apiVersion: v1, kind: List, items: [
 {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop, namespace: team-a}, spec: {rules: [{host: shop.example.com}]},
  status: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {ip: "2001:db8::1"}]}}},
 {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{host: "*.apps.example.com"}]},
  metadata: {name: apps, namespace: team-a, annotations: {external-dns.kubernetes.io/target: 192.0.2.2}}},
 {apiVersion: v1, kind: Service, status: {loadBalancer: {ingress: [{hostname: lb.example.net}]}}, metadata: {name: api, namespace: team-a,
  annotations: {external-dns.alpha.kubernetes.io/hostname: api.example.com., external-dns.alpha.kubernetes.io/ttl: "60"}}}]}`
	answers := map[record.Key]string{
		{Name: "shop.example.com", Type: record.A}: "192.0.2.1", {Name: "shop.example.com", Type: record.AAAA}: "2001:db8::1",
		{Name: "api.example.com", Type: record.CNAME}: "lb.example.net.", {Name: "x.apps.example.com", Type: record.A}: "192.0.2.2",
		{Name: "other.example.com", Type: record.A}: "192.0.2.3",
	}
	for _, ownership := range []string{"shared", "exclusive"} {
		t.Run(ownership, func(t *testing.T) {
			r := newRig(t, bindtest.Config{Zones: []bindtest.Zone{{Name: "example.com", Text: zone}}})
			putFile(t, filepath.Join(r.dir, "objects.yaml"), objects)
			markers := func() int { return strings.Count(fmt.Sprint(value(r.bind.Sets("example.com"))(t)), "heritage=") }
			policy := strings.Replace(rigPolicy, "[local]", "[local], ownership: "+ownership, 1)
			r.land(map[string]string{"zones/_policy.yaml": policy, "zones/team-a.yaml": fileIn("example.com", "discover: [{kind: Ingress}, {kind: Service}]")})

			done := make(chan struct{})
			var asking sync.WaitGroup
			defer asking.Wait()
			defer close(done)
			asking.Go(func() {
				for last := false; !last; {
					select {
					case <-done:
						last = true
					default:
					}
					for key, want := range answers {
						if !r.answers(key.Name, key.Type, want) {
							t.Errorf("%s stopped being %s", key, want)
							return
						}
					}
				}
			})

			wantText(t, r.command(1, "run", "--once", "--manifests", "objects.yaml"), "managed by external-dns:default")
			if markers() != 6 {
				t.Fatalf("%d markers before the take-over", markers())
			}
			number := r.open(map[string]string{"zones/_policy.yaml": strings.Replace(policy, "[local]", "[local], takeOverFrom: ['external-dns:default']", 1)})
			r.command(1, "run", "--once", "--manifests", "objects.yaml")
			r.untilComment(number, "4 to adopt", "may be taken over from external-dns:default")
			r.merge(number, gittest.Squash)
			r.command(0, "run", "--once", "--manifests", "objects.yaml")
			r.untilComment(number, "4 adopted")
			if markers() != 1 {
				t.Errorf("%d markers are left, want only the other owner's", markers())
			}
			wantText(t, r.command(0, "run", "--once", "--manifests", "objects.yaml"), "No changes")
		})
	}
}
