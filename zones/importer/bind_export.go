package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// dialect is the program that wrote a zone file. Several of them write text that BIND would read as
// something else than they serve, such as a TTL of 1 for "automatic" or a full name without its last dot.
type dialect uint8

const (
	plainBIND dialect = iota
	azure
	cloudflare
	cPanel
	dig
	goDaddy
	route53
	windows
)

// export is what a zone file says about where it came from.
type export struct {
	dialect dialect
	// bannerZone is the name that the banner gives, if any.
	bannerZone record.Name
	// bannerEnd is the line of the first record or directive, or 0 if the file has no banner.
	bannerEnd int
}

// banners match the comments with which each program begins its export, one comment a line.
// The group, where there is one, is the zone's name.
var banners = []struct {
	dialect dialect
	pattern *regexp.Regexp
}{
	{azure, regexp.MustCompile(`(?m)^Exported zone file from Azure(?:(?s:.*)^Zone name:\s*(\S+))?`)},
	{cloudflare, regexp.MustCompile(`(?m)^Domain:\s+(\S+)\nExported:\s`)},
	{cPanel, regexp.MustCompile(`(?m)^cPanel (?:first:|\d).*(?:\nZone file for (\S+))?`)},
	{goDaddy, regexp.MustCompile(`(?m)^(?:Domain:\s+(\S+)\n)?Exported \(y-m-d`)},
	{windows, regexp.MustCompile(`(?m)^Database file .* for (?:.* zone scope in zone (\S+)|(\S+) zone\.)`)},
}

// hostedSOAs tell an export that has no banner by the servers in its SOA.
var hostedSOAs = []struct {
	dialect dialect
	pattern *regexp.Regexp
}{
	{azure, regexp.MustCompile(`(?i)\.azure-dns\.com\b`)},
	{cloudflare, regexp.MustCompile(`(?i)\bd?ns\.cloudflare\.com\b`)},
	{goDaddy, regexp.MustCompile(`(?i)\.domaincontrol\.com\b`)},
	{route53, regexp.MustCompile(`(?i)\bawsdns-`)},
}

// recognise goes by the file's banner or, if that was cut off, by what only one program writes.
func recognise(statements []statement) export {
	if slices.ContainsFunc(statements, statement.isFromDig) {
		return export{dialect: dig}
	}
	var head []string
	for _, s := range statements {
		if len(s.words) > 0 {
			if found, ok := readBanner(strings.Join(head, "\n")); ok {
				found.bannerEnd = s.line
				return found
			}
			break
		}
		head = append(head, s.comments...)
	}
	for _, s := range statements {
		if found := s.dialect(); found != plainBIND {
			return export{dialect: found}
		}
	}
	return export{}
}

func readBanner(head string) (export, bool) {
	for _, banner := range banners {
		if match := banner.pattern.FindStringSubmatch(head); match != nil {
			zone, _ := record.ParseName(strings.Join(match[1:], ""))
			return export{dialect: banner.dialect, bannerZone: zone}, true
		}
	}
	return export{}, false
}

// dialect is plainBIND unless the statement has something that only one program writes.
func (s statement) dialect() dialect {
	switch {
	case len(s.words) == 0:
		return plainBIND
	case slices.ContainsFunc(s.comments, cloudflareTags.MatchString):
		return cloudflare
	case slices.ContainsFunc(s.comments, awsRouting.MatchString), aliasClassAt(s.words, "AWS") >= 0:
		return route53
	case aliasClassAt(s.words, "AZURE") >= 0:
		return azure
	case slices.ContainsFunc(s.words[:min(2, len(s.words))], ageStamp.MatchString):
		return windows
	case s.dataOf("SOA") == nil:
		return plainBIND
	}
	for _, hosted := range hostedSOAs {
		if slices.ContainsFunc(s.dataOf("SOA"), hosted.pattern.MatchString) {
			return hosted.dialect
		}
	}
	return plainBIND
}

// heading matches the comments with which exports divide their records.
var heading = regexp.MustCompile(`^([A-Z0-9]+|Zone|Zone NS|WINSR? lookup|Azure Alias) [Rr]ecords?$|^Delegated sub-zone:|^End delegation$`)

// isBoilerplate reports whether a line is a comment of the exporting program's, and not of a person's.
// All of dig's are, and they must not reach Git: the first repeats the command, with any TSIG secret in it.
func (e export) isBoilerplate(s statement) bool {
	switch {
	case len(s.words) > 0 || e.dialect == plainBIND:
		return false
	case e.dialect == dig || s.line < e.bannerEnd:
		return true
	}
	return slices.ContainsFunc(s.comments, heading.MatchString)
}

// writesTargetsInFull reports whether a target such as mail.example.net is a full name even without its
// last dot. These hosts know no relative targets, and export a value as it was typed. cli53 does so for two types.
func (r *bindReader) writesTargetsInFull(typ record.Type) bool {
	switch r.dialect {
	case azure, goDaddy: // a file without the banner may have been written by hand, to be loaded there
		return r.bannerEnd > 0
	case cloudflare: // its exports have no $ORIGIN, so a file with one was written by hand
		return !r.originStated
	case route53:
		return typ == record.NS || typ == record.PTR
	default:
		return false
	}
}
