package zones

import (
	"strings"
	"testing"
)

func TestBadOptionsHoldTheRecord(t *testing.T) {
	for fields, want := range map[string]string{
		"type: TXT, value: a, proxied: true":        "can be proxied, not TXT",
		"type: A, value: 192.0.2.1, proxied: maybe": "proxied",
		"type: A, value: 192.0.2.1, ttl: automatic": "not a TTL",
	} {
		file := parseTeamFile(File{Path: "web.yaml", Data: []byte("zones: {example.com: {records: [{name: a, " + fields + "}]}}")}, "web")
		if len(file.problems) != 1 || !strings.Contains(file.problems[0].Message, want) || len(file.blocks[0].faulty) != 1 {
			t.Errorf("%s: got %v, want %q", fields, file.problems, want)
		}
	}
}
