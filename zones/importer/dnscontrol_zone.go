package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	irRoute53Alias = "R53_ALIAS"
	// irImportTransform stands, with --raw, for the records that are copied from another domain.
	irImportTransform = "IMPORT_TRANSFORM"

	irProxyKey        = "cloudflare_proxy"
	irProxyDefaultKey = "cloudflare_proxy_default"
	irRoutingKey      = "r53_set_identifier"

	// irAutoTTL is how Cloudflare spells its automatic TTL. DNSControl raises any other to irCloudflareMinTTL.
	irAutoTTL          = 1
	irCloudflareMinTTL = 60

	withoutRaw = "import the output of print-ir without --raw"
)

// irRewriteKeys are the metadata by which DNSControl rewrites a record, unless it is run with --raw.
var irRewriteKeys = []string{"flatten", "split", "transform"}

// irSpentKeys are the metadata that are imported, or that have no effect on what is served.
var irSpentKeys = []string{
	irProxyKey, "flatten", "split", "transform", "overflow", "overhead1", "txtMaxSize",
	"import_transform_skip", "orig_custom_type", "skip_fqdn_check", "ignore_name_disable_safety_check",
}

// irReader turns one view of a zone into a Zone.
type irReader struct {
	zone       *Zone
	domain     *irDomain
	providers  []irProvider
	at         record.Position
	defaultTTL uint32
	// raw is true if the IR is known to have been printed with --raw.
	raw bool
	// atCloudflare is true if Cloudflare is one of the zone's providers.
	atCloudflare bool
}

// irSet is the records of one record set. DNSControl lists each value as a record of its own.
type irSet struct {
	name    record.Name
	at      record.Position
	records []*irRecord
	texts   []string
	// fault is why one of the records could not be read, or nil.
	fault error
}

func (r *irReader) read() *Zone {
	sets := r.group()
	r.atCloudflare = r.showsCloudflare(sets)
	var aliases []route53Alias
	for _, set := range sets {
		first, text := set.records[0], strings.Join(set.texts, "\n")
		err := set.fault
		switch {
		case err != nil:
		case first.Type == irRoute53Alias:
			aliases = append(aliases, r.alias(set, text))
		default:
			err = r.addEntry(set)
		}
		if err != nil {
			r.zone.Skipped = append(r.zone.Skipped, Skipped{Name: set.name, Type: first.Type, At: set.at, Reason: err.Error(), Text: text})
		}
	}
	r.zone.addRoute53Aliases(aliases)
	for _, text := range r.domain.RawRecords {
		rec, _ := text.decode()
		r.zone.Skipped = append(r.zone.Skipped, Skipped{
			Name: r.zone.Name, Type: "raw " + rec.Type, At: r.at, Reason: "DNSControl has not processed it; " + withoutRaw, Text: text.compact(),
		})
	}
	if records := len(r.domain.Records); records != len(sets) {
		r.zone.Notes = append(r.zone.Notes, record.Warnf(record.CodeInvalid, r.at, "%s: its %d records make %d record sets", r.zone.Name, records, len(sets)))
	}
	r.readDirectives()
	return r.zone
}

// group joins the records into sets, in the order of their first records. An alias and a
// pseudo-record, such as a redirect, are each a set alone.
func (r *irReader) group() []*irSet {
	type identity struct {
		record.Key
		routing string
	}
	var sets []*irSet
	known := map[identity]*irSet{}
	for _, text := range r.domain.Records {
		rec, decodeErr := text.decode()
		name, nameErr := rec.fullName(r.zone.Name)
		id := identity{Key: record.Key{Name: name, Type: record.Type(rec.Type)}, routing: rec.Meta[irRoutingKey]}
		set := known[id]
		if set == nil || !id.Type.Known() && !id.Reserved(r.zone.Name) {
			set = &irSet{name: name, at: record.Position{File: r.at.File, Line: text.line}}
			known[id] = set
			sets = append(sets, set)
		}
		set.records = append(set.records, rec)
		set.texts = append(set.texts, text.compact())
		set.fault = cmp.Or(set.fault, decodeErr, nameErr)
	}
	return sets
}

// showsCloudflare looks for any sign of Cloudflare, since the IR seldom has the providers' types.
func (r *irReader) showsCloudflare(sets []*irSet) bool {
	mentions := func(meta map[string]string) bool { return meta[irProxyKey] != "" || meta[irProxyDefaultKey] != "" }
	if len(r.providers) > 0 && !slices.ContainsFunc(r.providers, irProvider.mayBeCloudflare) {
		return false
	}
	return slices.ContainsFunc(r.providers, irProvider.isCloudflare) || mentions(r.domain.Meta) ||
		slices.ContainsFunc(sets, func(set *irSet) bool {
			return slices.ContainsFunc(set.records, func(rec *irRecord) bool { return mentions(rec.Meta) })
		})
}

func (p irProvider) mayBeCloudflare() bool {
	return p.Type == "CLOUDFLAREAPI" || p.Type == "-" || p.Type == ""
}

func (p irProvider) isCloudflare() bool {
	return p.Type == "CLOUDFLAREAPI" || p.mayBeCloudflare() && strings.Contains(strings.ToLower(p.Name), "cloudflare")
}

func (r *irReader) alias(set *irSet, text string) route53Alias {
	rec := set.records[0]
	alias := route53Alias{Name: set.name, Type: record.Type(rec.Route53Alias.Type), ZoneID: rec.Route53Alias.ZoneID, At: set.at, Text: text}
	// Route 53 takes a name with dots as a full one, with or without the last dot.
	spelling := rec.Target
	if !strings.Contains(spelling, ".") {
		spelling = rec.fullTarget(r.zone.Name)
	}
	target, err := record.ParseName(spelling)
	alias.Target = target.FQDN()
	ownID := r.domain.Meta["zone_id"]
	switch {
	case err != nil:
		alias.Fault = "the alias's target is not valid: " + err.Error()
	case rec.checkRouting() != nil:
		alias.Fault = rec.checkRouting().Error()
	case target.Within(r.zone.Name) && ownID != "" && alias.ZoneID != "" && alias.ZoneID != ownID:
		alias.Fault = "it is a Route 53 alias into another hosted zone, which an ALIAS cannot name"
	}
	return alias
}

func (r *irRecord) checkRouting() error {
	if r.Meta[irRoutingKey] != "" || r.Meta["r53_weight"] != "" {
		return errors.New("weighted routing answers each client differently, which Zonegate cannot express")
	}
	return nil
}

// addEntry imports a set, or says why it cannot. One bad value fails them all: a part of a set would delete the rest.
func (r *irReader) addEntry(set *irSet) error {
	typ := record.Type(set.records[0].Type)
	switch {
	case record.Key{Name: set.name, Type: typ}.Reserved(r.zone.Name):
		return errors.New("the SOA, the apex NS and DNSSEC signing records are the provider's")
	case typ == irImportTransform:
		return errors.New("it stands for records that are copied from another domain; " + withoutRaw)
	case !typ.Known():
		return fmt.Errorf("%.40q is not a record type that Zonegate has; if it is a redirect or another setting of the provider's, manage it there", typ)
	}
	var values []record.Value
	var ttls []uint32
	var notes []string
	for _, rec := range set.records {
		value, err := rec.value(r.zone.Name)
		if err := cmp.Or(rec.checkRouting(), err); err != nil {
			return err
		}
		more, err := r.metadataNotes(rec)
		if err != nil {
			return err
		}
		values = append(values, value)
		ttls = append(ttls, cmp.Or(rec.TTL, r.defaultTTL))
		notes = append(notes, more...)
	}
	entry := Entry{Set: record.NewExactSet(set.name, typ, slices.Min(ttls), values...), At: set.at}
	if typ.IsSingle() && len(entry.Values) > 1 {
		return fmt.Errorf("the type %s takes one value, not %d", typ, len(entry.Values))
	}
	if entry.TTL != slices.Max(ttls) {
		notes = append(notes, fmt.Sprintf("its records have different TTLs, and the lowest, %d, is imported", entry.TTL))
	}
	if r.atCloudflare {
		more, err := r.asCloudflareHasIt(&entry, set.records)
		if err != nil {
			return err
		}
		notes = append(notes, more...)
	} else if entry.TTL == irAutoTTL {
		notes = append(notes, `its TTL is 1 second; if the zone is at Cloudflare, where that means automatic, write "ttl: auto"`)
	}
	for _, note := range slices.Compact(slices.Sorted(slices.Values(notes))) {
		r.zone.addNote(&entry, note)
	}
	r.zone.Entries = append(r.zone.Entries, entry)
	return nil
}

// metadataNotes tells of the metadata that are not imported. An error is a reason to skip the record.
func (r *irReader) metadataNotes(rec *irRecord) ([]string, error) {
	var notes []string
	for _, key := range slices.Sorted(maps.Keys(rec.Meta)) {
		rewrites := slices.Contains(irRewriteKeys, key)
		switch {
		case rewrites && r.raw:
			return nil, fmt.Errorf("DNSControl rewrites it (%s); %s", key, withoutRaw)
		case rewrites:
			notes = append(notes, fmt.Sprintf("it is imported as printed, and is not rewritten again (%s); with --raw, that is not what DNSControl publishes", key))
		case !slices.Contains(irSpentKeys, key):
			notes = append(notes, fmt.Sprintf("imported without its metadata %.60q", key))
		}
	}
	return notes, nil
}

// asCloudflareHasIt changes an entry as DNSControl does when it writes to Cloudflare, which print-ir does not show.
func (r *irReader) asCloudflareHasIt(entry *Entry, records []*irRecord) (notes []string, err error) {
	switch {
	case entry.TTL == irAutoTTL:
		entry.TTL = zones.DefaultTTL
		entry.AutoTTL = true
	case entry.TTL < irCloudflareMinTTL:
		notes = append(notes, fmt.Sprintf("DNSControl raises its TTL from %d to %d at Cloudflare, which is imported", entry.TTL, irCloudflareMinTTL))
		entry.TTL = irCloudflareMinTTL
	}
	if entry.Type == record.ALIAS && entry.Name != r.zone.Name && len(r.providers) <= 1 {
		notes = append(notes, "it is imported as the CNAME that DNSControl writes at Cloudflare")
		entry.Type = record.CNAME
	}
	if !entry.Type.IsAddress() {
		return notes, nil
	}
	converts := slices.ContainsFunc(r.providers, func(provider irProvider) bool { return provider.Meta.IPConversions != "" })
	for i, rec := range records {
		mode := strings.ToLower(cmp.Or(rec.Meta[irProxyKey], r.domain.Meta[irProxyDefaultKey], "off"))
		proxied := record.SwitchOf(mode != "off")
		switch {
		case mode != "on" && mode != "off" && mode != "full":
			return nil, fmt.Errorf("%s takes on, off or full, not %.40q", irProxyKey, mode)
		case mode == "full" && converts && entry.Type == record.A:
			return nil, errors.New("DNSControl may change its address (ip_conversions); --from provider imports it as it is served")
		case i > 0 && proxied != entry.Proxied:
			return nil, errors.New("some of its records are proxied and some are not, and a set is one or the other")
		}
		entry.Proxied = proxied
	}
	return notes, nil
}
