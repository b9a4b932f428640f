package zones

import (
	"slices"
	"testing"

	"github.com/zonegate/zonegate/zones/record"
)

func TestUnreadableProxiedDefaultHoldsWhatNeedsIt(t *testing.T) {
	file := parseTeamFile(File{Path: "web.yaml", Data: []byte(`zones: {example.com: {proxied: maybe, discover: {kind: Ingress}, records: [
		{name: a, type: A, value: 192.0.2.1}, {name: own, type: A, value: 192.0.2.1, proxied: true}, {name: t, type: TXT, value: t}]}}`)}, "web")
	b := file.blocks[0]
	if len(file.problems) != 1 || !slices.Equal(b.faulty, []record.Name{"a.example.com"}) || len(b.records) != 2 || len(b.rules) != 0 || !file.partial {
		t.Errorf("got %v, and the block %+v", file.problems, b)
	}
}

func TestBlockSilenceReachesRecordsAndRules(t *testing.T) {
	file := parseTeamFile(File{Path: "web.yaml", Data: []byte(`zones: {example.com: {silence: private-address, discover: {kind: Ingress},
		records: [{name: a, from: wan, silence: shadowed}]}}`)}, "web")
	b := file.blocks[0]
	if got := b.records[0].Silence; !slices.Equal(got, []record.Code{record.CodePrivateAddress, record.CodeShadowed}) {
		t.Errorf("the record silences %v", got)
	}
	if got := b.rules[0].Silence; !slices.Equal(got, []record.Code{record.CodePrivateAddress}) {
		t.Errorf("the rule silences %v", got)
	}
}
