package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAnnotationsAtCloudflare(t *testing.T) {
	server, _ := besideCloudflare(t)
	putFile(t, "zones/_policy.yaml", "zones: {example.com: {providers: cf}}\nteams: {team-a: {names: example.com, namespaces: team-a}, team-b: {names: b.example.com}}")
	putFile(t, "zones/team-a.yaml", fileIn("example.com", "discover: {kind: Ingress}"))
	run := func(command, annotation, address string, flags ...string) string {
		putFile(t, "objects.yaml", fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{host: shop.example.com}]},
  metadata: {name: shop, namespace: team-a, annotations: {external-dns.alpha.kubernetes.io/%s}}, status: {loadBalancer: {ingress: [{ip: %s}]}}}`, annotation, address))
		stdout, _ := cli(t, 0, "", slices.Concat([]string{command, "--manifests", "objects.yaml"}, flags)...)
		return strings.Join(strings.Fields(stdout), " ")
	}

	wantText(t, run("apply", "cloudflare-proxied: 'yes'", "192.0.2.1", "--yes"), "must be true or false", "[invalid]")
	if done := server.Operations(); len(done) > 0 {
		t.Fatalf("a value that cannot be read led to %q", done)
	}
	wantText(t, run("apply", "cloudflare-proxied: 'true'", "192.0.2.1", "--yes"), "proxied", "1 created")
	run("plan", "cloudflare-proxied: 'true'", "192.0.2.1", "--detailed-exitcode")
	run("plan", "cloudflare-proxied: 'no'", "192.0.2.2", "--detailed-exitcode")

	wantText(t, run("apply", "cloudflare-proxied: 'false'", "192.0.2.1", "--yes"), "1 updated")
	wantText(t, run("apply", "ttl: '1'", "192.0.2.1", "--yes"), "auto", "1 updated")
	run("plan", "ttl: '1'", "192.0.2.1", "--detailed-exitcode")
}
