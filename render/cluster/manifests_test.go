package cluster

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

const sampleManifests = `---
apiVersion: v1
items:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    name: shop
    creationTimestamp: 2026-01-02T03:04:05Z
    labels: {dns: public}
    annotations:
      kubernetes.io/ingress.class: nginx
      kubectl.kubernetes.io/last-applied-configuration: "{}"
      snippet: LONG
      zonegate.io/hostname: LONG
  spec:
    rules: [{host: b.example.com}, {}]
    tls: [{hosts: [b.example.com, "*.example.com"]}]
  status: {loadBalancer: {ingress: [{ip: 192.0.2.2}, {ip: "::ffff:192.0.2.1", hostname: lb.example.net}]}}
- {apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: knative}}
- {apiVersion: v1, kind: Pod, metadata: {name: pod}}
kind: List
---
# nothing here
---
{"apiVersion": "v1", "kind": "ServiceList", "items": [
	{"metadata": {"name": "b", "namespace": "x"}, "spec": {"loadBalancerClass": "metal"}},
	{"metadata": {"name": "a", "namespace": "x"}, "status": {"loadBalancer": {"ingress": [{"ip": "1.2.3"}]}}}]}
`

func TestLoadManifests(t *testing.T) {
	long := strings.Repeat("x", 300)
	want := render.Cluster{
		zones.Ingress: {Namespaces: map[string][]*render.Object{"default": {{
			Ref:         zones.ObjectRef{Kind: zones.Ingress, Namespace: "default", Name: "shop"},
			Created:     time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
			Labels:      map[string]string{"dns": "public"},
			Annotations: map[string]string{"kubernetes.io/ingress.class": "nginx", "snippet": "", "zonegate.io/hostname": long},
			Class:       "nginx",
			Hosts:       []string{"b.example.com", "*.example.com"},
			IPs:         []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")},
			Hostnames:   []string{"lb.example.net"},
		}}}},
		zones.Service: {Namespaces: map[string][]*render.Object{"x": {
			{Ref: zones.ObjectRef{Kind: zones.Service, Namespace: "x", Name: "a"}, Fault: "status.loadBalancer.ingress[0].ip is not an IP address"},
			{Ref: zones.ObjectRef{Kind: zones.Service, Namespace: "x", Name: "b"}, Class: "metal"},
		}}},
	}
	for _, kind := range zones.Kinds() {
		if _, ok := want[kind]; !ok {
			want[kind] = render.Listing{Namespaces: map[string][]*render.Object{}}
		}
	}
	plain := strings.ReplaceAll(sampleManifests, "LONG", long)
	for name, text := range map[string]string{
		"plain": plain, "windows": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "twice": plain + plain,
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := LoadManifests(path)
		if diff := cmp.Diff(want, got, compareAddrs); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestAnEmptyListKnowsEveryKind(t *testing.T) {
	got, err := ParseManifests("m", []byte("{kind: List, items: []}"))
	for _, kind := range zones.Kinds() {
		if listing, ok := got[kind]; err != nil || !ok || listing.Err != nil || len(listing.Namespaces) != 0 {
			t.Errorf("%s: %+v, %v, %v", kind, listing, ok, err)
		}
	}
}

func TestMalformedFieldsAreFaults(t *testing.T) {
	for body, want := range map[string]string{
		"metadata: {name: a}\nspec: []":                    "spec is not a mapping with string keys",
		"metadata: {name: a}\nspec: {rules: {host: a}}":    "spec.rules is not a list",
		"metadata: {name: a}\nspec: {tls: [{hosts: [1]}]}": "spec.tls[0].hosts[0] is not a string",
		"metadata: {name: a, labels: {b: 1, a: true}}":     "metadata.labels.a is not a string",
		"metadata: {name: a, creationTimestamp: soon}":     "metadata.creationTimestamp is not a time",
	} {
		got, err := ParseManifests("m", []byte("apiVersion: extensions/v1beta1\nkind: Ingress\n"+body))
		if err != nil {
			t.Fatal(err)
		}
		if fault := got[zones.Ingress].Namespaces["default"][0].Fault; fault != want {
			t.Errorf("%s: fault %q, want %q", body, fault, want)
		}
	}
}

func TestManifestErrors(t *testing.T) {
	const svc = "apiVersion: v1\nkind: Service\n"
	for text, want := range map[string]string{
		"":                                    "m:1: the file is empty",
		"# nothing\n---\n":                    "m:1: the file is empty",
		"\nNo resources found":                "m:2: expected a Kubernetes object",
		"a: b\nc: d\n e: f":                   "m:3: mapping values are not allowed",
		"apiVersion: v1\nitems: []":           "m:1: the object has no kind",
		"kind: Status":                        "m:1: this is the API server's Status",
		"kind: SERVICE":                       "m:1: there is no kind SERVICE; write Service",
		"kind: List":                          "m:1: items must be a list",
		"kind: List\nitems:\n- 7":             "m:3: expected a Kubernetes object",
		"kind: List\nitems:\n- kind: List":    "m:3: a list inside a list",
		"kind: List\nmetadata: {continue: x}": "m:1: the list is only one page",
		"kind: Service":                       "m:1: the Service has no apiVersion",
		svc:                                   "m:1: the Service needs a metadata.name",
		svc + svc:                             `m:3: mapping key "apiVersion" already defined`,
		svc + "metadata: {name: a, namespace: 1}":                                "m:1: metadata.namespace is not a string",
		svc + "metadata: {name: a}\n---\n" + svc + "metadata: {name: a, uid: b}": "m:5: service/default/a is also at line 1",
	} {
		if got, err := ParseManifests("m", []byte(text)); got != nil || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseManifests(f *testing.F) {
	f.Add([]byte(sampleManifests))
	f.Add([]byte("&a {kind: List, items: [*a, {<<: *a}]}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := ParseManifests("m", data); (err == nil) != (len(got) == len(zones.Kinds())) {
			t.Errorf("got %v with error %v", got, err)
		}
	})
}

func TestManifestsAreDecodedLikeOtherFiles(t *testing.T) {
	const object = "apiVersion: v1\nkind: Service\nmetadata: {name: a, labels: {city: Köln}}\n"
	want, err := ParseManifests("m", []byte(object))
	if err != nil {
		t.Fatal(err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(object)
	for _, text := range []string{utf16, "# caf\xe9\n" + object} {
		if got, err := ParseManifests("m", []byte(text)); err != nil || !cmp.Equal(got, want, compareAddrs) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		strings.Replace(object, "ö", "\xf6", 1): "m:3: this line is not UTF-8; if the file is Windows-1252 or Latin-1, convert it with: iconv",
		"kind: List\nitems:\xa0[]\n":            "m:2: this line is not UTF-8",
		utf16[2:]:                               "m:1: the file has zero bytes",
	} {
		if _, err := ParseManifests("m", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
