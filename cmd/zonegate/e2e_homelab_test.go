package main

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/pihole/piholetest"
	"github.com/zonegate/zonegate/render/wanip/wantest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	homeLabPage     = "home-lab.md"
	traefikService  = "service/kube-system/traefik"
	labGandiToken   = "the-gandi-token"
	labPiholeSecret = "the-pihole-password"
)

// homeLab is the installation that docs/home-lab.md describes. Its files, its objects and the records that it should have are
// read from that page.
type homeLab struct {
	installed
	gandi       *ganditest.Server
	pihole      *piholetest.Server
	piholeFront *front
	detectors   []dualStackDetector
	// wantOutside and wantInside are the records that Gandi and the Pi-hole should hold, as "name type value".
	wantOutside, wantInside []string
}

// dualStackDetector stands for one service that has both families.
type dualStackDetector struct{ v4, v6 *wantest.Server }

func (d dualStackDetector) stop() {
	d.v4.Close()
	d.v6.Close()
}

func newHomeLab(t *testing.T) *homeLab {
	lab := &homeLab{
		installed: install(newRig(t, oneZone("unused.test"))),
		gandi:     ganditest.NewServer(ganditest.Options{Token: labGandiToken}),
		pihole:    piholetest.Start(labPiholeSecret),
	}
	t.Cleanup(lab.gandi.Close)
	t.Cleanup(lab.pihole.Close)
	lab.piholeFront = newFront(t, relayTo(t, lab.pihole.URL))
	for _, start := range []func(netip.Addr) (*wantest.Server, error){wantest.NewHTTP, wantest.NewHTTP, wantest.NewSTUN} {
		detector := dualStackDetector{v4: value(start(netip.Addr{}))(t), v6: value(start(netip.Addr{}))(t)}
		t.Cleanup(detector.stop)
		lab.detectors = append(lab.detectors, detector)
	}
	lab.setWAN("203.0.113.7", "2001:db8:1:2::7")
	lab.configure()
	lab.readTable()

	lab.kube.InstallCRDs()
	lab.kube.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: apps}}
---
{apiVersion: v1, kind: Service, metadata: {name: traefik, namespace: kube-system}, spec: {type: LoadBalancer, ports: [{port: 443}]}}
---
` + pageExample(t, homeLabPage, "apiVersion: traefik.io"))
	lab.kube.SetAddresses(traefikService, "192.168.1.240")
	t.Cleanup(func() {
		lab.kube.Delete(traefikService)
		lab.kube.Kubectl("-n", "apps", "delete", "ingressroutes.traefik.io", "--all")
	})
	return lab
}

// configure takes the page's configuration, with each service replaced by its stand-in and with shorter waits.
func (lab *homeLab) configure() {
	for name, secret := range map[string]string{"github-token": githubtest.DefaultToken, "gandi-token": labGandiToken, "pihole-password": labPiholeSecret} {
		putFile(lab.T, filepath.Join(lab.dir, name), secret)
	}
	_, indented, _ := strings.Cut(pageExample(lab, homeLabPage, "# values.yaml"), "\nconfig:")
	standIns := slices.Concat(lab.githubStandIn(), lab.publicStandIns(), lab.piholeStandIn(), []string{"/etc/zonegate/credentials", lab.dir})
	lab.config = strings.ReplaceAll(replaced(lab, indented, standIns...), "\n  ", "\n") + fmt.Sprintf(`  interval: 100ms
cluster: {kubeconfig: %q, deleteAfter: 1s}
listen: {status: "127.0.0.1:0", webhook: ""}
`, lab.kube.KubeconfigFor("zonegate", "zonegate"))
}

// publicStandIns pairs the page's words for Gandi and the detectors with those for their stand-ins.
func (lab *homeLab) publicStandIns() []string {
	pair := func(i int) string { return fmt.Sprintf("%q, %q", lab.detectors[i].v4.URL, lab.detectors[i].v6.URL) }
	return []string{
		"type: gandi,", fmt.Sprintf("type: gandi, url: %q,", lab.gandi.URL),
		`["https://api64.ipify.org", "https://icanhazip.com", "stun:stun.l.google.com:19302"]`, fmt.Sprintf("[%s, %s, %s]", pair(0), pair(1), pair(2)),
	}
}

func (lab *homeLab) piholeStandIn() []string {
	return []string{"http://192.168.1.2", lab.piholeFront.url}
}

func (lab *homeLab) readTable() {
	row := regexp.MustCompile("(?m)^\\| `(.+)` \\| ([A-Z]+) \\|(.*)\\|(.*)\\|$")
	for _, cells := range row.FindAllStringSubmatch(fileText(filepath.Join(moduleRoot, "docs", homeLabPage)), -1) {
		if outside := strings.Trim(cells[3], "` "); outside != "" {
			lab.wantOutside = append(lab.wantOutside, cells[1]+" "+cells[2]+" "+outside)
		}
		if inside := strings.Trim(cells[4], "` "); inside != "" {
			lab.wantInside = append(lab.wantInside, cells[1]+" "+cells[2]+" "+inside)
		}
	}
	if len(lab.wantOutside) == 0 || len(lab.wantInside) == 0 {
		lab.Fatal("the page has no table of records")
	}
}

func (lab *homeLab) files() map[string]string {
	return map[string]string{
		"zones/_policy.yaml": pageExample(lab, homeLabPage, "# zones/_policy.yaml"),
		"zones/home.yaml":    pageExample(lab, homeLabPage, "# zones/home.yaml"),
	}
}

func (lab *homeLab) setWAN(v4, v6 string) {
	for _, detector := range lab.detectors {
		detector.v4.Set(netip.MustParseAddr(v4))
		detector.v6.Set(netip.MustParseAddr(v6))
	}
}

// outside lists Gandi's records, less the ownership marks.
func (lab *homeLab) outside() (records []string) {
	for _, set := range lab.gandi.Records("example.com") {
		name := strings.TrimPrefix(set.Name+".example.com", "@.")
		for _, text := range set.Values {
			if !strings.HasSuffix(set.Name, "._zonegate") {
				records = append(records, name+" "+set.Type+" "+text)
			}
		}
	}
	return records
}

func (lab *homeLab) inside() (records []string) {
	for _, line := range lab.pihole.Hosts() {
		fields, typ := strings.Fields(line), record.AAAA
		if netip.MustParseAddr(fields[0]).Is4() {
			typ = record.A
		}
		for _, name := range fields[1:] {
			records = append(records, fmt.Sprintf("%s %s %s", name, typ, fields[0]))
		}
	}
	return append(records, lab.pihole.CNAMEs()...)
}

func sameRecords(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// settle waits until each provider holds exactly the records that are wanted.
func (lab *homeLab) settle(after string) {
	lab.Helper()
	defer func() {
		if lab.Failed() {
			lab.Logf("Gandi has %q\nand should have %q\nthe Pi-hole has %q\nand should have %q", lab.outside(), lab.wantOutside, lab.inside(), lab.wantInside)
		}
	}()
	lab.until("the records after "+after, func() bool {
		return sameRecords(lab.outside(), lab.wantOutside) && sameRecords(lab.inside(), lab.wantInside)
	})
}

// expectMove replaces an address, or a part of one, in the records that are wanted.
func (lab *homeLab) expectMove(from, to string) {
	for _, records := range [][]string{lab.wantOutside, lab.wantInside} {
		for i := range records {
			records[i] = strings.Replace(records[i], " "+from, " "+to, 1)
		}
	}
}

func withoutHost(records []string, host string) []string {
	return slices.DeleteFunc(records, func(line string) bool { return strings.HasPrefix(line, host+" ") })
}

// untilQuiet waits for a status with no problem at all.
func (lab *homeLab) untilQuiet(controller *process) {
	lab.Helper()
	defer func() {
		if lab.Failed() {
			lab.Log(lab.status(controller).Problems)
		}
	}()
	lab.until("a status without problems", func() bool { return len(lab.status(controller).Problems) == 0 })
}

func TestHomeLab(t *testing.T) {
	lab := newHomeLab(t)
	// The dynamic DNS script has written vpn, and someone has entered the others by hand.
	lab.gandi.Put("example.com",
		ganditest.Record{Name: "vpn", Type: "A", TTL: 300, Values: []string{"203.0.113.7"}},
		ganditest.Record{Name: "blog", Type: "A", TTL: 300, Values: []string{"198.51.100.80"}})
	lab.wantOutside = append(lab.wantOutside, "blog.example.com A 198.51.100.80")
	lab.pihole.AddHosts("192.168.1.5 printer.lan", "192.168.1.99 forgotten.example.com")
	lab.wantInside = append(lab.wantInside, "printer.lan A 192.168.1.5")

	files := lab.files()
	lab.check(os.Mkdir(filepath.Join(lab.dir, "zones"), 0o755))
	for path, text := range files {
		putFile(t, filepath.Join(lab.dir, path), text)
	}
	wantText(t, lab.command(0, "plan"), "- delete  forgotten.example.com")

	controller := lab.start("one", "run")
	defer controller.end(syscall.SIGTERM)
	number := lab.open(files)
	lab.untilComment(number, "example.com at gandi", "example.com at pihole", "192.168.1.240", "2001:db8:1:2::10",
		"forgotten.example.com A at pihole will be deleted")
	lab.merge(number, gittest.Squash)
	lab.untilComment(number, "Merged", "7 created, 1 adopted")
	lab.settle("the merge")
	lab.untilQuiet(controller)

	// Only the end of the address changes, as with a temporary address, and then the IPv4 address changes.
	piholeWrites := func() int { return len(lab.piholeFront.seen(func(c call) bool { return c.writes() })) }
	before := piholeWrites()
	temporary := netip.MustParseAddr("2001:db8:1:2:8d3e:11ff:c0de:77")
	lab.setWAN("203.0.113.7", temporary.String())
	lab.until("the temporary address", func() bool { return lab.status(controller).WAN.IPv6 == temporary })
	lab.setWAN("203.0.113.8", temporary.String())
	lab.expectMove("203.0.113.7", "203.0.113.8")
	lab.settle("a new WAN IP")
	if writes := piholeWrites() - before; writes > 0 {
		t.Errorf("the Pi-hole got %d writes, though none of its records changed", writes)
	}

	lab.kube.SetAddresses(traefikService)
	lab.untilProblem(controller, record.CodeSourceUnknown, true)
	lab.settle("Traefik has lost its address")
	lab.kube.SetAddresses(traefikService, "192.168.1.241")
	lab.expectMove("192.168.1.240", "192.168.1.241")
	lab.settle("a new load balancer address")

	lab.detectors[0].stop()
	lab.setWAN("203.0.113.9", "2001:db8:9:9::7")
	lab.expectMove("203.0.113.8", "203.0.113.9")
	lab.expectMove("2001:db8:1:2:", "2001:db8:9:9:")
	lab.settle("a new prefix, with one detector down")
	lab.untilQuiet(controller)

	lab.piholeFront.divert(badGateway)
	lab.piholeFront.forget()
	lab.setWAN("203.0.113.9", "2001:db8:a:a::7")
	lab.expectMove("2001:db8:9:9:", "2001:db8:a:a:")
	lab.until("Gandi to go on without the Pi-hole", func() bool { return sameRecords(lab.outside(), lab.wantOutside) })
	lab.until("a call to the Pi-hole to fail", func() bool { return len(lab.piholeFront.seen(anyCall)) > 0 })
	lab.piholeFront.divert(nil)
	lab.settle("the Pi-hole is back")

	lab.kube.Apply(strings.ReplaceAll(pageExample(t, homeLabPage, "apiVersion: traefik.io"), "photos", "wiki"))
	lab.wantOutside = append(lab.wantOutside, "wiki.example.com A 203.0.113.9")
	lab.wantInside = append(lab.wantInside, "wiki.example.com A 192.168.1.241")
	lab.settle("a new route")

	lab.kube.Kubectl("-n", "apps", "label", "ingressroutes.traefik.io/photos", "dns-")
	lab.kube.Kubectl("-n", "apps", "delete", "ingressroutes.traefik.io/grafana")
	lab.wantOutside, lab.wantInside = withoutHost(lab.wantOutside, "photos.example.com"), withoutHost(lab.wantInside, "grafana.example.com")
	lab.settle("one route has become private and the other has gone")
	lab.untilQuiet(controller)

	// The one detector that is left is not believed, in either family.
	lab.detectors[1].stop()
	lab.setWAN("198.51.100.66", "2001:db8:bad::7")
	lab.until("the lone detector to be outvoted", func() bool {
		return holdsAll(fmt.Sprint(lab.status(controller).Problems), []string{"said 198.51.100.66", "said 2001:db8:bad::7"})
	})
	lab.settle("two detectors have gone down")
	if wan := lab.status(controller).WAN; wan.IPv4.String() != "203.0.113.9" || wan.IPv6.String() != "2001:db8:a:a::7" {
		t.Errorf("the WAN addresses are %v", wan)
	}
	log := fileText(controller.stderr)
	if strings.Contains(log, labGandiToken) || strings.Contains(log, labPiholeSecret) {
		t.Error("a credential was logged")
	}
}

// TestHomeLabOverBothFamilies follows the page's advice for routes that are served over IPv6 too.
func TestHomeLabOverBothFamilies(t *testing.T) {
	lab := newHomeLab(t)
	lab.gandi.Put("example.com")
	files := lab.files()
	files["zones/home.yaml"] = replaced(t, files["zones/home.yaml"], "target: wan", "target: edge.example.com", "    discover:",
		"      - {name: edge, from: wan, providers: [gandi]}\n      - {name: edge, from: wan, suffix: \"::240\", providers: [gandi]}\n    discover:")
	lab.land(files)
	controller := lab.start("one", "run")
	defer controller.end(syscall.SIGTERM)
	lab.wantOutside = append(withoutHost(lab.wantOutside, "photos.example.com"),
		"photos.example.com CNAME edge.example.com.", "edge.example.com A 203.0.113.7", "edge.example.com AAAA 2001:db8:1:2::240")
	lab.settle("the merge")
	lab.untilQuiet(controller)
}
