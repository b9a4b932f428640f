package importer

import (
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestOptionsAreImported(t *testing.T) {
	octo, err := octoImport(t, `
a: {type: A, value: 192.0.2.1, octodns: {cloudflare: {proxied: true}}}
b: {type: A, value: 192.0.2.1, octodns: {cloudflare: {proxied: false, auto-ttl: true}}}
c: {type: TXT, value: text, octodns: {cloudflare: {proxied: true}}}
`)
	if err != nil {
		t.Fatal(err)
	}
	set := record.NewSet("a.example.org", record.A, 300, "192.0.2.1")
	set.Options = record.Options{Proxied: record.On, AutoTTL: true}
	live := Live(&zones.Setting{Name: "example.org"}, "cloudflare", []record.Set{set}, nil)
	result, err := Arrange([]*Zone{octo, live}, Options{Team: "web", Provider: "cloudflare"})
	if err != nil {
		t.Fatal(err)
	}
	text := string(result.Files[0].Data) + string(result.Files[1].Data)
	for _, want := range []string{
		"{name: a, type: A, value: 192.0.2.1, proxied: true}",
		"{name: b, type: A, value: 192.0.2.1, ttl: auto, proxied: false}",
		"not imported: cloudflare.proxied: true\n      - {name: c, type: TXT, value: text}",
		"{name: a, type: A, value: 192.0.2.1, ttl: auto, proxied: true}",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
