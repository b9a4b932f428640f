package reconcile

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// An ownership mark is a TXT set at <hash>._zonegate.<zone> with the text
//
//	v=zonegate1 owner=prod name=www.example.com type=A
//
// The hash is the first 16 bytes of SHA-256 over "<name> <type>", in unpadded lower-case base32hex.
// Marks are stored in users' zones, so neither form may ever change; later versions may add fields.
const (
	markVersion = "v=zonegate1"
	markTTL     = 3600
)

var markEncoding = base32.NewEncoding("0123456789abcdefghijklmnopqrstuv").WithPadding(base32.NoPadding)

func markName(key record.Key, domain record.Name) record.Name {
	var buffer [320]byte
	return record.Name(appendMarkName(buffer[:0], key, domain))
}

func appendMarkName(name []byte, key record.Key, domain record.Name) []byte {
	var buffer [320]byte
	sum := sha256.Sum256(append(append(append(buffer[:0], key.Name...), ' '), key.Type...))
	return append(append(markEncoding.AppendEncode(name, sum[:16]), '.'), domain...)
}

func markText(owner string, key record.Key) string {
	return markVersion + " owner=" + owner + " name=" + string(key.Name) + " type=" + string(key.Type)
}

// parseMark reads a mark's set. A set that is not exactly one mark of this version is nobody's to change.
func parseMark(set *record.Set) (owner string, key record.Key, ok bool) {
	if set.Type != record.TXT || set.Opaque || len(set.Values) != 1 {
		return "", key, false
	}
	fields, ok := strings.CutPrefix(set.Values[0], markVersion+" ")
	if !ok {
		return "", key, false
	}
	for field := range strings.SplitSeq(fields, " ") {
		var slot *string
		name, value, _ := strings.Cut(field, "=")
		switch name {
		case "owner":
			slot = &owner
		case "name":
			slot = (*string)(&key.Name)
		case "type":
			slot = (*string)(&key.Type)
		default:
			continue
		}
		if *slot != "" {
			return "", record.Key{}, false
		}
		*slot = value
	}
	return owner, key, owner != "" && key.Name != "" && key.Type != ""
}
