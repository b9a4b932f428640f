package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestImportsAreDecodedLikeOtherFiles(t *testing.T) {
	for _, format := range []struct {
		comment, record string
		read            func(path string) (*Zone, error)
	}{
		{"; ", "note 60 TXT \"café\"\n", func(path string) (*Zone, error) { return BIND(path, BINDOptions{Zone: "a.com"}) }},
		{"# ", "note: {type: TXT, value: café}\n", func(path string) (*Zone, error) { return OctoDNS(path, "a.com", 60) }},
	} {
		path := filepath.Join(t.TempDir(), "zone")
		read := func(text string) (*Zone, error) {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			return format.read(path)
		}
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(format.record)
		latinComment := format.comment + "caf\xe9\r\n"
		for _, text := range []string{utf16, latinComment + format.record} {
			if zone, err := read(text); err != nil || len(zone.Entries) != 1 || zone.Entries[0].Values[0] != "café" {
				t.Errorf("%q: got %+v, %v", text, zone, err)
			}
		}
		for text, want := range map[string]string{
			latinComment + strings.Replace(format.record, "é", "\xe9", 1): ":2: this line is not UTF-8; if the file is Windows-1252 or Latin-1, convert it with: iconv",
			utf16[2:]: ":1: the file has zero bytes",
		} {
			if _, err := read(text); err == nil || !strings.HasPrefix(err.Error(), path+want) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}
