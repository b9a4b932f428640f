package lint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// caaTags are the properties in IANA's registry that are in use.
var caaTags = []string{"issue", "issuewild", "iodef", "issuemail", "issuevmc", "contactemail", "contactphone"}

// caaCritical is the flag that forbids issuance to an authority that does not know the tag (RFC 8659, section 4.1).
const caaCritical = 128

func checkCAA(zone *zones.Zone, rec *zones.Record) (problems []record.Problem) {
	for _, value := range rec.Values {
		flagsText, rest, _ := strings.Cut(value, " ")
		tag, _, _ := strings.Cut(rest, " ")
		if slices.Contains(caaTags, strings.ToLower(tag)) {
			continue
		}
		effect := "certificate authorities ignore that value"
		if flags, err := strconv.Atoi(flagsText); err == nil && flags&caaCritical != 0 {
			effect = "no authority may issue a certificate, as it is marked critical"
		}
		problems = append(problems, warn(zone, rec, record.CodeCAATag,
			"%s has the unknown tag %.40q, so %s; %s", rec.Key(), tag, effect, yamlfile.Suggest(tag, caaTags)))
	}
	return problems
}
