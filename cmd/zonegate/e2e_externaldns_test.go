package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// In testdata/external-dns, each YAML file has objects of many shapes for one zone. The zone file of the same name has
// what a real external-dns (v0.21.0) wrote for them to an empty BIND, markers included.
const (
	shapesDir     = "testdata/external-dns"
	sameZone      = record.Name("same.example")
	differentZone = record.Name("differ.example")
)

var recordExternalDNS = flag.Bool("externaldns.record", false, "rewrite the zone files in "+shapesDir+" from the external-dns on the PATH")

func TestShapesAgainstExternalDNS(t *testing.T) {
	kube := kubetest.Start(t)
	createShapes(t, kube)

	t.Run("external-dns writes what is recorded", func(t *testing.T) {
		binary, err := exec.LookPath("external-dns")
		if err != nil {
			t.Skip("external-dns is not on the PATH")
		}
		r := newShapesRig(t, kube, "", "")
		r.runExternalDNS(binary, kube)
		for zone, file := range map[record.Name]string{sameZone: "same.zone", differentZone: "differ.zone"} {
			if *recordExternalDNS {
				putFile(t, filepath.Join(shapesDir, file), strings.Join(r.served(zone), "\n")+"\n")
			}
			wantLines(t, withoutResources(r.served(zone)), withoutResources(recorded(t, file)))
		}
	})

	answers := slices.DeleteFunc(recorded(t, "same.zone"), isMarker)
	t.Run("Zonegate writes the same answers", func(t *testing.T) {
		r := newShapesRig(t, kube, "", "")
		r.land(shapesFiles("ownership: shared"))
		r.command(0, "run", "--once")
		wantLines(t, r.served(sameZone), answers)
		wantLines(t, r.served(differentZone), recorded(t, "differ-zonegate.zone"))
	})

	for _, ownership := range []string{"shared", "exclusive"} {
		t.Run("a take-over changes no answer in a zone that is "+ownership, func(t *testing.T) {
			r := newShapesRig(t, kube, strings.Join(recorded(t, "same.zone"), "\n"), strings.Join(recorded(t, "differ.zone"), "\n"))
			r.land(shapesFiles("takeOverFrom: 'external-dns:default', ownership: " + ownership))
			r.command(0, "run", "--once")
			wantLines(t, r.served(sameZone), answers)
			wantText(t, r.command(0, "run", "--once"), "No changes")

			// What Zonegate withholds stays, and so does its marker.
			ours := recorded(t, "differ-zonegate.zone")
			want := slices.DeleteFunc(recorded(t, "differ.zone"), func(line string) bool {
				name := strings.TrimPrefix(strings.Fields(line)[0], "a-")
				return slices.ContainsFunc(ours, func(own string) bool { return strings.Fields(own)[0] == name })
			})
			wantLines(t, r.served(differentZone), slices.Concat(want, ours))
		})
	}
}

func isMarker(line string) bool { return strings.Contains(line, "heritage=external-dns") }

// withoutResources cuts the object out of each marker. Where several share a name, external-dns names any one of them.
func withoutResources(lines []string) []string {
	cut := make([]string, len(lines))
	for i, line := range lines {
		cut[i], _, _ = strings.Cut(line, ",external-dns/resource=")
	}
	return cut
}

// recorded returns the records in one of the zone files, one a line.
func recorded(t *testing.T, file string) []string {
	lines := strings.Split(string(value(os.ReadFile(filepath.Join(shapesDir, file)))(t)), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" || strings.HasPrefix(line, ";") })
}

func wantLines(t *testing.T, got, want []string) {
	t.Helper()
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("missing: %s", line)
		}
	}
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("unwanted: %s", line)
		}
	}
}

// served returns a zone's records in BIND as sorted lines, without the SOA, the apex NS and Zonegate's marks.
func (r *rig) served(zone record.Name) []string {
	var lines []string
	for _, rr := range value(r.bind.Transfer(zone))(r) {
		name := rr.Header().Name
		if name != zone.FQDN() && !dns.IsSubDomain("_zonegate."+zone.FQDN(), name) {
			lines = append(lines, strings.ReplaceAll(rr.String(), "\t", " "))
		}
	}
	slices.Sort(lines)
	return lines
}

// newShapesRig takes the text that each of the two zones starts with.
func newShapesRig(t *testing.T, kube *kubetest.Cluster, same, different string) *rig {
	r := newRig(t, bindtest.Config{Zones: []bindtest.Zone{{Name: sameZone, Text: same}, {Name: differentZone, Text: different}}})
	r.config += fmt.Sprintf("cluster: {kubeconfig: %q, leaderElection: false}\n", kube.Kubeconfig)
	return r
}

// shapesFiles has a rule for each kind that is one of external-dns's sources. It takes further keys for the zones' policy.
func shapesFiles(policy string) map[string]string {
	var rules []string
	for _, kind := range zones.Kinds() {
		if !kind.IsHelper() && kind != zones.Gateway && kind != zones.Challenge {
			rules = append(rules, fmt.Sprintf("{kind: %s}", kind))
		}
	}
	return map[string]string{
		"zones/_policy.yaml": fmt.Sprintf(`zones: {%[1]s: {providers: local, %[3]s}, %[2]s: {providers: local, %[3]s}}
teams: {team-a: {names: [%[1]s, %[2]s], namespaces: shapes, nodes: true}}`, sameZone, differentZone, policy),
		"zones/team-a.yaml": fmt.Sprintf("zones: {%[1]s: {discover: [%[3]s]}, %[2]s: {discover: [%[3]s]}}", sameZone, differentZone, strings.Join(rules, ", ")),
	}
}

// createShapes creates the objects, each with its status, until the test ends.
func createShapes(t *testing.T, kube *kubetest.Cluster) {
	kube.InstallCRDs()
	kube.Apply(`{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Namespace, metadata: {name: shapes}}, {apiVersion: v1, kind: Namespace, metadata: {name: shapes-edge}},
  {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: shapes}}]}`)
	kube.Kubectl("delete", "nodes", "--all") // a NodePort Service would have their addresses too
	for _, resource := range []string{"tcproutes", "udproutes"} {
		alsoServe(kube, resource+".gateway.networking.k8s.io", "v1alpha2") // the only one that external-dns reads
	}
	config := rest.CopyConfig(kube.Config)
	config.QPS = -1
	client := value(dynamic.NewForConfig(config))(t)
	for _, file := range []string{"same.yaml", "differ.yaml"} {
		decoder := kubeyaml.NewYAMLToJSONDecoder(strings.NewReader(fileText(filepath.Join(shapesDir, file))))
		for {
			object := &unstructured.Unstructured{}
			err := decoder.Decode(object)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				t.Fatal(err)
			}
			createWithStatus(t, client, object)
		}
	}
}

func createWithStatus(t *testing.T, client dynamic.Interface, object *unstructured.Unstructured) {
	kind := object.GroupVersionKind()
	plural := strings.NewReplacer("sss", "sses", "xys", "xies").Replace(strings.ToLower(kind.Kind) + "s")
	resource := client.Resource(kind.GroupVersion().WithResource(plural)).Namespace(object.GetNamespace())
	created := value(resource.Create(t.Context(), object, metav1.CreateOptions{}))(t)
	t.Cleanup(func() {
		if err := resource.Delete(context.Background(), object.GetName(), *metav1.NewDeleteOptions(0)); err != nil {
			t.Error(err)
		}
	})
	if status, given := object.Object["status"]; given {
		created.Object["status"] = status
		value(resource.UpdateStatus(t.Context(), created, metav1.UpdateOptions{}))(t)
	}
}

// alsoServe adds a version to a CRD.
func alsoServe(kube *kubetest.Cluster, definition, version string) {
	if strings.Contains(kube.Kubectl("get", "crd", definition, "--output=jsonpath={.spec.versions[*].name}"), version) {
		return
	}
	kube.Kubectl("patch", "crd", definition, "--type=json", fmt.Sprintf(`--patch=[{"op": "add", "path": "/spec/versions/-", "value": {
		"name": %q, "served": true, "storage": false, "subresources": {"status": {}},
		"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}}]`, version))
}

// runExternalDNS makes one pass. Its flags only choose the sources, the types and Zonegate's default TTL.
func (r *rig) runExternalDNS(binary string, kube *kubetest.Cluster) {
	// Its Traefik source does not start without this kind.
	kube.Apply(strings.NewReplacer("TCP", "UDP", "tcp", "udp").Replace(kubetest.CRD(zones.IngressRouteTCP, "traefik.io", "v1alpha1")))
	kube.Kubectl("wait", "--for=condition=Established", "crd/ingressrouteudps.traefik.io")
	host, port, err := net.SplitHostPort(r.bind.Addr)
	r.check(err)
	args := []string{
		"--once", "--kubeconfig=" + kube.Kubeconfig, "--metrics-address=127.0.0.1:0", "--min-ttl=300s", "--gateway-listener-sets",
		"--provider=rfc2136", "--rfc2136-host=" + host, "--rfc2136-port=" + port, "--rfc2136-tsig-axfr",
		"--rfc2136-tsig-keyname=" + r.bind.KeyName, "--rfc2136-tsig-secret-alg=" + r.bind.Algorithm,
	}
	for _, zone := range []record.Name{sameZone, differentZone} {
		args = append(args, "--rfc2136-zone="+string(zone), "--domain-filter="+string(zone))
	}
	for typ := range strings.FieldsSeq("A AAAA CNAME MX NS SRV TXT") {
		args = append(args, "--managed-record-types="+typ)
	}
	for source := range strings.FieldsSeq(`ingress service node crd gateway-httproute gateway-grpcroute gateway-tlsroute gateway-tcproute
		gateway-udproute traefik-proxy istio-gateway istio-virtualservice openshift-route contour-httpproxy`) {
		args = append(args, "--source="+source)
	}
	cmd := exec.CommandContext(r.Context(), binary, args...)
	cmd.Env = []string{"EXTERNAL_DNS_RFC2136_TSIG_SECRET=" + r.bind.Secret}
	if output, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("external-dns: %v\n%s", err, output[max(0, len(output)-4000):])
	}
}
