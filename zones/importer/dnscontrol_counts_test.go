package importer_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones/importer"
)

// irFields spells a line of a sourceSet as the fields of a record in DNSControl's IR.
func irFields(typ, line string) string {
	data := strings.TrimPrefix(line, typ+" ")
	switch {
	case strings.HasPrefix(line, "AWS ALIAS"):
		return fmt.Sprintf(`"type":"R53_ALIAS","r53_alias":{"type":%q},"target":%q`, typ, strings.Fields(line)[3])
	case typ == "MX":
		return `"type":"MX","mxpreference":1,"target":"m.example.net."`
	}
	return fmt.Sprintf(`"type":%q,"target":%q`, typ, strings.Trim(data, `"`))
}

func readAsDNSControl(t *testing.T, sets []sourceSet, random *rand.Rand) *importer.Zone {
	t.Helper()
	var records []string
	for _, set := range sets {
		for _, line := range set.bind {
			fields := irFields(set.typ, line)
			if strings.Contains(set.bind[0], "WEIGHTED") {
				fields = `"type":"A","meta":{"r53_set_identifier":"blue"},"target":"192.0.2.1"`
			}
			records = append(records, fmt.Sprintf(`{"name":%q,%s}`, cmp.Or(set.label, "@"), fields))
		}
	}
	random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	path := filepath.Join(t.TempDir(), "ir.json")
	if err := os.WriteFile(path, []byte(`{"domains":[{"name":"example.test","records":[`+strings.Join(records, ",")+`]}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	reading, err := importer.ReadDNSControl(path, importer.DNSControlOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return reading.Zones[0]
}
