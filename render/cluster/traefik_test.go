package cluster

import (
	"strings"
	"testing"
)

func TestMatchedHosts(t *testing.T) {
	for rule, want := range map[string]string{
		"Host(`a`)":                                "a",
		`Host("a") || host ( "b" , "c" )`:          "a b c",
		"HostHeader(`a`) && PathPrefix(`/b`)":      "a",
		"HostSNI(`*`)":                             "",
		"HostRegexp(`.+`) || HostSNIRegexp(`b`)":   "",
		"!Host(`a`) && Host(`b`)":                  "b",
		"!(Path(`/`) || Host(`a`)) && (Host(`b`))": "b",
		"!(!Host(`a`))":                            "a",
		"Header(`X`, `Host(\"a\")`) && Host(`b`)":  "b",
		"":           "",
		"Host(`a`":   "unreadable",
		"Host(`a)":   "unreadable",
		"Host(`a`))": "unreadable",
	} {
		hosts, ok := matchedHosts(rule)
		got := strings.Join(hosts, " ")
		if !ok {
			got = "unreadable"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}
