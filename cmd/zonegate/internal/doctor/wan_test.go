package doctor

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render/wanip/wantest"
)

// detectors starts one for each address. One for "" answers with an error.
func detectors(t *testing.T, addresses ...string) string {
	var urls []string
	for _, address := range addresses {
		addr, _ := netip.ParseAddr(address)
		detector := must(wantest.NewHTTP(addr))
		t.Cleanup(detector.Close)
		urls = append(urls, `"`+detector.URL+`"`)
	}
	return localProvider + "wan: {detectors: [" + strings.Join(urls, ", ") + "]}\n"
}

func TestWAN(t *testing.T) {
	const ours, other = "203.0.113.7", "203.0.113.8"
	v4, v6 := declaring("records: [{name: www, type: A, from: wan}]"), declaring("records: [{name: www, type: AAAA, from: wan}]")

	check(t, detectors(t, ours, ours, "2001:db8::1"), v4).passes().has(OK, "wan IPv4", ours, "2 of 2 detectors", "quorum of 2")
	check(t, detectors(t, ours, other, ours), v4).passes().has(Warning, "wan IPv4", "2 of 3 detectors", "said "+other).has(Skipped, "wan IPv6", "no record follows")
	check(t, detectors(t, ours, "", ours), v4).passes().has(Warning, "wan IPv4", "2 of 3 detectors", "HTTP status 503")

	split := detectors(t, ours, other, "")
	check(t, split, v4).has(Failed, "wan IPv4", "quorum of 2", "said "+ours, "said "+other, "wan.detectors")
	check(t, split, v6).has(Skipped, "wan IPv4").has(Failed, "wan IPv6", "wan.ipv6.detectors")
	check(t, split, plainFiles).passes().has(Skipped, "wan IPv4")
	check(t, split, onlyPolicy("[")).has(Warning, "wan IPv4").has(Skipped, "wan IPv6", "usable policy")
	check(t, split, declaring("discover: [{kind: Ingress}]")).has(Warning, "wan IPv4", "only if a record follows")
	check(t, split, declaring("discover: [{kind: Ingress, target: wan}]")).has(Failed, "wan IPv4")

	check(t, localProvider, v4).passes().has(Warning, "wan IPv4", "no detectors").lines("wan IPv6", 0)
	check(t, localProvider+following(t, v4), nil).has(Failed, "wan IPv4", "no detectors")
	check(t, localProvider, declaring("discover: [{kind: Ingress}]")).lines("wan IPv4", 0)
	options := optionsFor(t, split, v4)
	options.HasWANIP = true
	examine(t, options).passes().has(Skipped, "wan IPv4", "--wan-ip")
}
