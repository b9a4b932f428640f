package main

import (
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/cloudflare/cloudflaretest"
)

// besideCloudflare moves the test into a starter repository whose zone is at a zone file and at Cloudflare's stand-in.
// It returns a function that replaces the records of team-a.
func besideCloudflare(t *testing.T) (*cloudflaretest.Server, func(records ...string)) {
	inStarter(t)
	server := cloudflaretest.NewServer(t, "example.com")
	t.Setenv("CF_TOKEN", cloudflaretest.Token)
	t.Setenv("ZONEGATE_CONFIG", "zonegate.yaml")
	putFile(t, "zonegate.yaml", "owner: local\nproviders:\n  local: {type: zonefile, dir: dns-out}\n"+
		"  cf: {type: cloudflare, token: {env: CF_TOKEN}, requestsPerMinute: 60000, url: "+server.URL+"}\n")
	putFile(t, "zones/_policy.yaml", strings.Replace(fileText("zones/_policy.yaml"), "[local]", "[local, cf]", 1))
	putFile(t, "zones/team-b.yaml", "zones: {}")
	return server, func(records ...string) {
		putFile(t, "zones/team-a.yaml", "zones:\n  example.com:\n    records:\n    - "+strings.Join(records, "\n    - ")+"\n")
	}
}

func TestProxiedCNAMEBesideMail(t *testing.T) {
	server, declare := besideCloudflare(t)
	const mail = "{name: a, type: MX, value: 1 mail.example.net}"
	declare(mail, "{name: a, type: CNAME, value: example.net, proxied: true}")
	cli(t, 0, "", "validate")
	stdout, _ := cli(t, 1, "", "plan")
	wantText(t, strings.Join(strings.Fields(stdout), " "), "team-a.yaml:5", "the provider local has no proxy", "[provider-limit]")

	declare(mail, "{name: a, type: CNAME, value: example.net, proxied: true, providers: cf}", "{name: a, type: A, value: 192.0.2.1, providers: local}")
	cli(t, 0, "", "apply", "--yes")
	cli(t, 0, "", "plan", "--detailed-exitcode")
	if done := strings.Join(server.Operations(), "\n"); !strings.Contains(done, "post CNAME example.net") || !strings.Contains(done, "post MX") {
		t.Errorf("Cloudflare got:\n%s", done)
	}

	declare(mail, "{name: a, type: CNAME, value: example.net, providers: cf}")
	stdout, _ = cli(t, 1, "", "validate")
	wantText(t, stdout, "[conflict]")
}

func TestPlanSaysThatTheProxyStaysOn(t *testing.T) {
	_, declare := besideCloudflare(t)
	declare("{name: a, type: A, value: 192.0.2.1, proxied: true}")
	cli(t, 0, "", "apply", "--yes")
	declare("{name: a, type: A, value: 192.0.2.1}")
	stdout, _ := cli(t, 0, "", "plan", "--detailed-exitcode")
	wantText(t, strings.Join(strings.Fields(stdout), " "), "team-a.yaml:4", "the proxy stays on at cf", "proxied: false", "[proxy-kept]")
}

func TestShortTTLOnEnterprise(t *testing.T) {
	server, declare := besideCloudflare(t)
	declare("{name: a, type: A, value: 192.0.2.1, ttl: 30}")
	stdout, _ := cli(t, 1, "", "plan")
	wantText(t, stdout, "[provider-limit]")
	server.SetPlan("example.com", cloudflaretest.Enterprise)
	cli(t, 0, "", "apply", "--yes")
	cli(t, 0, "", "plan", "--detailed-exitcode")
}
