package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/powerdns/pdnstest"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// gateway makes a Gateway, outside the team's namespace, that has an address.
func (r installed) gateway(name, address string) {
	r.kube.Apply(fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: %s, namespace: default},
spec: {gatewayClassName: any, listeners: [{name: web, port: 80, protocol: HTTP, hostname: "*.example.com", allowedRoutes: {namespaces: {from: All}}}]}}`, name))
	r.kube.PatchStatus("gateway/default/"+name, fmt.Sprintf(`{"status": {"addresses": [{"type": "IPAddress", "value": %q}]}}`, address))
}

// route attaches the team's HTTPRoute to a Gateway, and accepts it as the Gateway's controller would.
func (r installed) route(gateway string) {
	parent := fmt.Sprintf(`{"name": %q, "namespace": "default"}`, gateway)
	r.kube.Apply(`{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: shop, namespace: team-a},
spec: {hostnames: [shop.example.com], parentRefs: [` + parent + `]}}`)
	r.kube.PatchStatus("httproute/team-a/shop", `{"status": {"parents": [{"parentRef": `+parent+`, "conditions": [{"type": "Accepted", "status": "True"}]}]}}`)
}

// TestWithNoStandIn uses a real Gitea, API server, BIND and PowerDNS. It runs under the chart's service account.
func TestWithNoStandIn(t *testing.T) {
	base, forge, lan := newRig(t, oneZone("example.com")), giteatest.Start(t), pdnstest.Start(t, "example.com")
	t.Setenv("GITEA_TOKEN", forge.Token)
	t.Setenv("PDNS_KEY", lan.Token)
	_, providers, _ := strings.Cut(base.config, "listen:")
	base.config = fmt.Sprintf(`owner: prod
git: {url: %q, interval: 2s}
forge: {type: gitea, repository: %s, apiURL: %q, token: {env: GITEA_TOKEN}, webhookSecret: {env: WEBHOOK_SECRET}}
listen:%s  lan: {type: powerdns, url: %q, token: {env: PDNS_KEY}}
`, forge.CloneURL, forge.Repository, forge.APIURL, providers, lan.URL)
	r := installChart(base, zones.HTTPRoute)
	r.kube.InstallCRDs()
	r.gateway("blue", "192.0.2.1")
	r.gateway("green", "192.0.2.2")
	r.route("blue")
	controller := r.start("one", "run")
	defer controller.end(syscall.SIGTERM)
	forge.SetWebhook(r.url(controller, "webhook")+"/webhook", rigWebhookSecret)

	untilComment := func(number int, parts ...string) {
		r.until(fmt.Sprintf("one comment on %d with %q", number, parts), func() bool {
			comments := forge.Comments(number)
			return len(comments) == 1 && holdsAll(comments[0], parts)
		})
	}
	inLAN := func(name record.Name, want ...string) bool {
		got, err := lan.Query(name, record.A)
		return err == nil && slices.Equal(got, want)
	}
	var previous []string
	for i, style := range []gittest.Style{gittest.MergeCommit, gittest.Squash, gittest.Rebase} {
		outside, inside := fmt.Sprint("198.51.100.", i+1), fmt.Sprint("10.0.0.", i+1)
		files := map[string]string{"zones/team-a.yaml": fileIn("example.com", fmt.Sprintf(`discover: {kind: HTTPRoute},
  records: [{name: db, type: A, value: %s, providers: local}, {name: db, type: A, value: %s, providers: lan}]`, outside, inside))}
		if i == 0 {
			files["zones/_policy.yaml"] = strings.Replace(rigPolicy, "[local]", "[local, lan]", 1)
		}
		number := forge.OpenPull("Change DNS", files)
		untilComment(number, "example.com at local", outside, "example.com at lan", inside)
		r.until("a passing status", func() bool { return forge.Status(number, rigStatus).Verdict == gitsync.Success })
		if !inLAN("db.example.com", previous...) {
			t.Error("DNS changed before the merge")
		}
		forge.Merge(number, style)
		untilComment(number, "Merged and applied", "Nothing differed")
		r.wantDNS("db.example.com", record.A, outside)
		if previous = []string{inside}; !inLAN("db.example.com", inside) {
			t.Errorf("PowerDNS does not answer %s", inside)
		}
	}

	for _, move := range []struct{ gateway, address string }{{"blue", "192.0.2.1"}, {"green", "192.0.2.2"}} {
		r.route(move.gateway)
		r.untilDNS("shop.example.com", record.A, move.address)
		r.until("the other horizon to follow", func() bool { return inLAN("shop.example.com", move.address) })
	}
	if log := fileText(controller.stderr); strings.Contains(log, "action=delete") || strings.Contains(log, forge.Token) || strings.Contains(log, lan.Token) {
		t.Error("a record was deleted on the way, or a token was logged")
	}
}
