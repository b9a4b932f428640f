package lint

import (
	"encoding/asn1"
	"encoding/base64"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const ed25519KeySize = 32

func checkDKIM(zone *zones.Zone, rec *zones.Record) (problems []record.Problem) {
	atSelector := strings.Contains(string(rec.Name), "._domainkey.")
	for _, value := range rec.Values {
		versioned := hasPrefixFold(strings.TrimLeft(value, ` "'`), "v=DKIM1")
		if !versioned && !atSelector {
			continue
		}
		tags := dkimTags(value)
		_, hasKey := tags["p"]
		meantAsKey := hasKey || versioned && atSelector
		if !meantAsKey {
			continue // a signing policy, or a note
		}
		fault := dkimFault(value, tags)
		if fault == cutKey && len(rec.Values) > 1 {
			fault = "is cut short; each value of a list is a record of its own, so join the parts into one value"
		}
		if fault != "" {
			problems = append(problems, warn(zone, rec, record.CodeDKIMKey, "the DKIM key at %s %s", rec.Name, fault))
		}
	}
	return problems
}

// dkimTags reads a list of tag=value pairs (RFC 6376, section 3.2), without the white space in them.
func dkimTags(text string) map[string]string {
	tags := map[string]string{}
	for part := range strings.SplitSeq(text, ";") {
		if name, value, ok := strings.Cut(strings.Join(strings.Fields(part), ""), "="); ok {
			tags[name] = value
		}
	}
	return tags
}

const cutKey = "is cut short or damaged, so no signature verifies; copy the whole key again, as one value of any length"

// dkimFault returns the first thing wrong with a key record, or "".
func dkimFault(text string, tags map[string]string) string {
	encoded, hasKey := tags["p"]
	switch {
	case strings.Contains(text, `\;`):
		return escapedSemicolon
	case strings.Contains(text, `"`):
		return "holds quotes, which are published with it; remove them, or put each of its strings in a pair"
	case !hasKey:
		return `has no p tag, so no signature verifies; write it like "v=DKIM1; k=rsa; p=<key>", as one value`
	case encoded == "": // a revoked key
		return ""
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return cutKey
	}
	if strings.EqualFold(tags["k"], "ed25519") {
		if len(key) != ed25519KeySize {
			return "does not have the 32 bytes of an Ed25519 key, so no signature verifies; copy the whole key again, without its ASN.1 header"
		}
		return ""
	}
	// An RSA key is an ASN.1 sequence, which begins with its own length.
	var sequence asn1.RawValue
	if rest, err := asn1.Unmarshal(key, &sequence); err != nil || len(rest) > 0 || sequence.Tag != asn1.TagSequence {
		return cutKey
	}
	return ""
}
