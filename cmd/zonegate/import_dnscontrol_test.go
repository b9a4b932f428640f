package main

import (
	"path/filepath"
	"strings"
	"testing"
)

// inEmptyFolder moves to a folder with no policy, and returns the full path of a file or folder in testdata.
func inEmptyFolder(t *testing.T, testdata string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", testdata))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("ZONEGATE_CONFIG", "")
	t.Chdir(t.TempDir())
	return path
}

func TestImportDNSControl(t *testing.T) {
	for _, source := range []string{"ir.json", "raw.json"} {
		t.Run(source, func(t *testing.T) {
			_, stderr := cli(t, 0, "", "import", "--from", "dnscontrol", "--out", "zones", inEmptyFolder(t, "dnscontrol/"+source))
			// dnsconfig.js has 47 records, two of which make one set.
			wantText(t, stderr, "Zones: 6. Record sets: 41 imported, 4 skipped, 1 left", "30 records make 29 record sets",
				"NO_PURGE", `IGNORE("@", "MX", "*.mail.example.net.")`, "api.aws.test A: weighted", "cloudflare.test CLOUDFLAREAPI_SINGLE_REDIRECT")
			cli(t, 0, "", "validate")
			hex := strings.Repeat("ab", 32)
			for file, want := range map[string][]string{
				"_policy": {
					"ignore: [lab.example.test, {name: printer.example.test, types: [A, AAAA]}, {label: _acme-challenge, types: [TXT]}]",
					"split.test: {providers: [inside, outside]}",
				},
				"platform/example.test": {
					"NO_PURGE", "ttl: 300\n", "A, values: [192.0.2.1, 192.0.2.2]}", "upper, type: AAAA, value: 2001:db8::1, ttl: 3600}", "{name: full, type: A,",
					"www, type: CNAME, value: example.test.}", "www.shop, type: CNAME, value: front.shop.example.test.}", "ALIAS, value: host.example.net.}",
					"MX, value: 10 full.example.test.}", "MX, value: 0 .}", "NS, value: ns.example.net.}", "DS, value: 2371 13 2 " + strings.ToUpper(hex),
					`'v=DMARC1; say "hi" \ there'`, "TXT, value: onetwo}", `'"\"x\""'`, `'128 issue "ca.example; account=1"'`, "SRV, value: 0 5 5060 full.example.test.}",
					`'100 10 "U" "E2U+sip" "!^(.*)$!sip:\\1@example.test!" .'`, "SSHFP, value: 1 1 66C7D5540B7D75A1FB4C84FEBFA178AD99BDD67C}",
					"TLSA, value: 3 1 1 " + hex, "SMIMEA, value: 3 0 1 " + hex, `'1 . alpn="h2,h3" port="8443"'`, "SVCB, value: 0 full.example.test.}",
					"LOC, value: 42 21 54.000 N 71 06 18.000 W -24m 30m 10m 10m}", "DNAME, value: example.net.}", "DHCID, value: AAIBY2/",
					"OPENPGPKEY, value: AQIDBA==}", "RP, value: admin.example.test. parts.example.test.}",
				},
				"platform/cloudflare.test": {
					"ALIAS, value: host.example.net., ttl: auto, proxied: true}", "192.0.2.1, ttl: auto, proxied: true}", "192.0.2.2, proxied: false}", "hello, ttl: auto}",
				},
				"platform/aws.test":             {"ALIAS, value: d111111abcdef8.cloudfront.net.", "www, type: ALIAS, value: host.aws.test."},
				"platform/split.test@inside":    {"10.0.0.1, providers: [inside]}", "10.0.0.2, providers: [inside]}"},
				"platform/split.test@outside":   {"192.0.2.1, providers: [outside]}"},
				"platform/2.0.192.in-addr.arpa": {`{name: "3", type: PTR, value: full.example.test.}`},
				"platform/xn--bcher-kva.test":   {"xn--strae-oqa"},
			} {
				wantText(t, fileText("zones/"+file+".yaml"), want...)
			}
		})
	}
}

func TestImportDNSControlKeepsAViewFromOtherProviders(t *testing.T) {
	source := inEmptyFolder(t, "dnscontrol/ir.json")
	_, stderr := cli(t, 1, "", "import", "--from", "dnscontrol", "--zone", "split.test", source)
	wantText(t, stderr, "2 views", "'split.test!TAG'")
	putFiles(t, map[string]string{"zones/_policy.yaml": "zones: {split.test: {providers: [gandi, pihole]}}\nteams: {ops: {names: [split.test]}}\n"})
	_, stderr = cli(t, 1, "", "import", "--from", "dnscontrol", "--zone", "split.test", "--out", "zones", source)
	wantText(t, stderr, "is for the provider inside, but the policy gives the zone only gandi and pihole")
	for tag, host := range map[string]string{"inside": "pihole", "outside": "gandi"} {
		cli(t, 0, "", "import", "--from", "dnscontrol", "--zone", "split.test!"+tag, "--provider", host, "--out", "zones", source)
	}
	cli(t, 0, "", "validate")
	wantText(t, fileText("zones/ops/split.test@pihole.yaml"), "10.0.0.1, providers: [pihole]}")
}
