package zones

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// TeamLimits narrows what a team may publish within its grants. The zero value allows everything.
type TeamLimits struct {
	// Types is sorted. Empty means all.
	Types []record.Type
	// MinTTL and MaxTTL are in seconds. Zero means no bound.
	MinTTL, MaxTTL uint32
	NoWildcards    bool
}

var ttlLimitKeys = []string{"min", "max"}

func parseTeamLimits(doc *yamlfile.Doc, fields yamlfile.Fields) TeamLimits {
	limits := TeamLimits{NoWildcards: !doc.Bool(fields.Get("wildcards"), "wildcards", true)}
	before, types := doc.Errors(), fields.Get("types")
	for _, item := range doc.List(types, "types") {
		if typ, ok := yamlfile.Choice(doc, item, "type", allTypes...); ok {
			limits.Types = append(limits.Types, typ)
		}
	}
	if types != nil && len(limits.Types) == 0 && doc.Errors() == before {
		doc.Errorf(types, "types is empty; name at least one, or leave the key out to allow all")
	}
	slices.Sort(limits.Types)
	limits.Types = slices.Compact(limits.Types)
	limits.MinTTL, limits.MaxTTL = parseTTLLimits(doc, fields.Get("ttl"))
	return limits
}

func parseTTLLimits(doc *yamlfile.Doc, node *yaml.Node) (least, most uint32) {
	if node != nil && !yamlfile.IsMapping(node) {
		doc.Errorf(node, "a team's ttl gives bounds, as in ttl: {min: 60, max: 1d}")
		return 0, 0
	}
	bounds, _ := doc.Fields(node, "ttl", ttlLimitKeys...)
	least, _ = yamlfile.Scalar(doc, bounds.Get("min"), "min", record.ParseTTL)
	most, bounded := yamlfile.Scalar(doc, bounds.Get("max"), "max", record.ParseTTL)
	switch {
	case bounded && most == 0:
		doc.Errorf(bounds.Get("max"), "max is 0; leave it out to allow any TTL")
	case bounded && most < least:
		doc.Errorf(node, "min (%d seconds) is above max (%d seconds), so no TTL would do", least, most)
	}
	return least, most
}

// LimitDenial says which of its limits forbids a team to publish the set, or "" if none does. A set with no type stands
// for an address. The words leave the set's name out, so that a template's record gets one error for all its zones.
func (s *Setting) LimitDenial(team string, set *record.Set) string {
	limits := s.Members[team].Limits
	ttl := set.TTL
	if set.AutoTTL {
		ttl = DefaultTTL
	}
	switch {
	case !limits.Allows(set.Type):
		return limits.typeDenial(team, set.Type)
	case limits.NoWildcards && set.Name.IsWildcard():
		return fmt.Sprintf("the policy allows %s no wildcards; name each host", team)
	}
	return limits.ttlDenial(team, ttl)
}

// Allows reports whether the team may publish sets of the type. No type stands for any address.
func (l TeamLimits) Allows(typ record.Type) bool {
	return len(l.Types) == 0 || slices.Contains(l.Types, typ) || typ == "" && slices.ContainsFunc(l.Types, record.Type.IsAddress)
}

func (l TeamLimits) typeDenial(team string, typ record.Type) string {
	if typ == "" {
		typ = "address"
	}
	return fmt.Sprintf("the policy allows %s no %s records, only %s", team, typ, typeList(l.Types))
}

func (l TeamLimits) ttlDenial(team string, ttl uint32) string {
	switch {
	case ttl < l.MinTTL:
		return fmt.Sprintf("the TTL is %d, and the policy allows %s none below %d; set a higher ttl", ttl, team, l.MinTTL)
	case l.MaxTTL > 0 && ttl > l.MaxTTL:
		return fmt.Sprintf("the TTL is %d, and the policy allows %s none above %d; set a lower ttl", ttl, team, l.MaxTTL)
	}
	return ""
}

func typeList(types []record.Type) string {
	words := make([]string, len(types))
	for i, typ := range types {
		words[i] = string(typ)
	}
	return strings.Join(words, ", ")
}

func (d *description) limits(team string, before, after TeamLimits) {
	switch {
	case slices.Equal(before.Types, after.Types):
	case len(after.Types) == 0:
		d.say("%s may publish every type, instead of only %s", team, typeList(before.Types))
	case len(before.Types) == 0:
		d.say("%s may publish only %s records", team, typeList(after.Types))
	default:
		describeList(d, before.Types, after.Types, team+" may publish %s records", team+" may no longer publish %s records")
	}
	d.ttlBound(team, "lowest", before.MinTTL, after.MinTTL)
	d.ttlBound(team, "highest", before.MaxTTL, after.MaxTTL)
	if after.NoWildcards && !before.NoWildcards {
		d.say("%s may not publish wildcards", team)
	} else if before.NoWildcards && !after.NoWildcards {
		d.say("%s may publish wildcards", team)
	}
}

func (d *description) ttlBound(team, bound string, before, after uint32) {
	switch {
	case before == after:
	case after == 0:
		d.say("%s no longer has a %s TTL, which was %d seconds", team, bound, before)
	case before == 0:
		d.say("the %s TTL that %s may use is %d seconds", bound, team, after)
	default:
		d.say("the %s TTL that %s may use is %d seconds, instead of %d", bound, team, after, before)
	}
}
