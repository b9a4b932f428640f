package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/azure/azuretest"
)

func TestAzureWithWorkloadIdentity(t *testing.T) {
	inStarter(t)
	// There is room for the SOA, and for two sets with their marks.
	server := azuretest.NewServer(azuretest.Options{Private: true, MaxSets: 5, Throttle: true}, "example.com")
	defer server.Close()
	server.SetProof("client_assertion", "eyJ.service-account")
	putFile(t, "token", "eyJ.service-account")
	t.Setenv("AZURE_AUTHORITY_HOST", server.URL)
	t.Setenv("AZURE_TENANT_ID", azuretest.Tenant)
	t.Setenv("AZURE_CLIENT_ID", azuretest.Client)
	t.Setenv("AZURE_CLIENT_SECRET", "")
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", "token")
	t.Setenv("ZONEGATE_CONFIG", "zonegate.yaml")
	putFile(t, "zonegate.yaml", fmt.Sprintf("owner: prod\nproviders:\n  vnet: {type: azure, subscription: %q, resourceGroup: %q, private: true, url: %q}\n",
		azuretest.Subscription, azuretest.ResourceGroup, server.URL))
	putFile(t, "zones/_policy.yaml", "zones: {example.com: {providers: [vnet], ownership: shared}}\nteams: {team-a: {names: [example.com]}, team-b: {names: [b.example.com]}}\n")
	putFile(t, "zones/team-b.yaml", "zones: {}")
	declare := func(records ...string) {
		putFile(t, "zones/team-a.yaml", "zones: {example.com: {ttl: 60, records: ["+strings.Join(records, ", ")+"]}}")
	}
	const db, web = "{name: db, type: A, values: [10.0.0.4, 10.0.0.5]}", "{name: web, type: CNAME, value: example.net}"

	declare(db, web)
	cli(t, 0, "", "apply", "--yes")
	cli(t, 0, "", "plan", "--detailed-exitcode")
	wantText(t, server.Properties("example.com", "db", "A"), `{"aRecords":[{"ipv4Address":"10.0.0.4"},{"ipv4Address":"10.0.0.5"}],"ttl":60}`)

	declare(db, web, "{name: more, type: A, value: 10.0.0.6}")
	stdout, _ := cli(t, 1, "", "plan")
	wantText(t, stdout, "more.example.com", "[provider-limit]")
}
