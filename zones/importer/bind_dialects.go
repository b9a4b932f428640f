package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// This file reads what hosts add to the zone-file format, in one record:
//
//	app.example.com. 1 IN A 192.0.2.1 ; a note cf_tags=team:web,cf-proxied:true        Cloudflare
//	api 60 IN A 192.0.2.1 ; AWS routing="WEIGHTED" weight=1 identifier="a"             cli53
//	www 86400 AWS ALIAS A d1.cloudfront.net. Z2FDTNDATAQYW2 false                      cli53
//	www 3600 AZURE ALIAS A /subscriptions/…/publicIPAddresses/web                      Azure
//	@ 600 IN A WebsiteBuilder Site                                                     GoDaddy
//	pc1 [AGE:3636525] 1200 A 192.0.2.1                                                 Windows DNS

// cloudflareAutoTTL is the TTL with which Cloudflare spells "automatic".
const cloudflareAutoTTL = 1

var (
	cloudflareTags = regexp.MustCompile(`^(?:(.*)\s)?cf_tags=(.*)$`)
	cloudflareTag  = regexp.MustCompile(`(?:[^,"]|"(?:\\.|[^"\\])*")+`)
	awsRouting     = regexp.MustCompile(`^AWS\s.*\b(routing|healthCheckId|identifier)=`)
	ageStamp       = regexp.MustCompile(`(?i)^\[AGE:\d+\]$`)
	goDaddyService = regexp.MustCompile(`(?i)parked|\bsite$|forward`)
	byteEscape     = regexp.MustCompile(`\\[0-3][0-7]{2}|\\.`)
)

// readCloudflare takes the proxy's state out of a record's comments, and reads its TTL and an apex CNAME as Cloudflare means them.
func (r *bindReader) readCloudflare(rec *bindRecord) {
	if rec.ttl == cloudflareAutoTTL {
		rec.ttl, rec.AutoTTL = zones.DefaultTTL, true
	}
	if rec.Type == record.CNAME && rec.Name == r.assumed {
		rec.Type = record.ALIAS
	}
	var comments []string
	for _, comment := range rec.comments {
		if match := cloudflareTags.FindStringSubmatch(comment); match != nil {
			comment = strings.TrimSpace(match[1] + r.takeCloudflareTags(rec, match[2]))
		}
		if comment != "" {
			comments = append(comments, comment)
		}
	}
	rec.comments = comments
}

// takeCloudflareTags returns the tags that have no equivalent, to be kept as a comment.
func (r *bindReader) takeCloudflareTags(rec *bindRecord, tags string) string {
	var others []string
	for _, tag := range cloudflareTag.FindAllString(tags, -1) {
		name, value, _ := strings.Cut(strings.ToLower(strings.TrimSpace(tag)), ":")
		value = strings.TrimSpace(value)
		switch {
		case name == "cf-flatten-cname":
			r.note(rec.at, "%s is flattened at Cloudflare, which a team file cannot say; it is imported as it is declared there", rec.Key)
			others = append(others, tag)
		case name != "cf-proxied":
			others = append(others, tag)
		case value != "true" && value != "false":
			rec.refuse(fmt.Errorf("cf-proxied is %.20q, where Cloudflare writes true or false", value))
		case rec.Type.IsAddress():
			rec.Proxied = record.SwitchOf(value == "true")
		}
	}
	if len(others) == 0 {
		return ""
	}
	return " cf_tags=" + strings.Join(others, ",")
}

// aliasClassAt returns the index of the class in "CLASS ALIAS TYPE DATA…", or -1. A name and a TTL may come before it.
func aliasClassAt(words []string, class string) int {
	for i := range min(3, len(words)-2) {
		if strings.EqualFold(words[i], class) && strings.EqualFold(words[i+1], "ALIAS") && bindType(words[i+2]) != "" && len(words) > i+3 {
			return i
		}
	}
	return -1
}

// readRoute53Alias reads the words after "AWS ALIAS": TYPE TARGET ZONE-ID EVALUATE-HEALTH.
func (r *bindReader) readRoute53Alias(rec *bindRecord, words []string) {
	rec.Type, rec.alias = bindType(words[0]), &route53Alias{}
	if len(words) != 4 {
		rec.refuse(fmt.Errorf("an alias has a type, a target, a zone id and true or false, but this has %d fields", len(words)))
		return
	}
	target := words[1]
	// cli53 shortens only a target in the same zone, whose id it writes as $self.
	if words[2] != "$self" {
		target, rec.alias.ZoneID = strings.TrimSuffix(target, ".")+".", words[2]
	}
	var err error
	rec.alias.Target, err = record.ParseZoneValue(record.ALIAS, target, r.originName())
	rec.refuse(err)
}

// fromOctal rewrites the escapes of Windows DNS and Route 53, which count in octal, as BIND's, which count in decimal.
func fromOctal(word string) string {
	if !strings.Contains(word, `\`) {
		return word
	}
	return byteEscape.ReplaceAllStringFunc(word, func(escape string) string {
		code, err := strconv.ParseUint(escape[1:], 8, 8)
		switch {
		case err != nil || len(escape) != len(`\000`):
			return escape
		case code == '*' || code == '/':
			return string(rune(code))
		}
		return fmt.Sprintf(`\%03d`, code)
	})
}

// withoutAgeStamp drops the time at which a host last registered the record with Windows DNS, and reports whether there was one.
func withoutAgeStamp(words []string) ([]string, bool) {
	if len(words) > 0 && ageStamp.MatchString(words[0]) {
		return words[1:], true
	}
	return words, false
}

// isWINS reports whether a type is one of the settings that Windows DNS keeps as a record.
func isWINS(typ record.Type) bool {
	return slices.Contains([]record.Type{"WINS", "WINSR", "WINS-R", "NBSTAT"}, typ)
}
