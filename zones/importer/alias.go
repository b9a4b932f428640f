package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/awsalias"
	"github.com/zonegate/zonegate/zones/record"
)

// aliasTTL is what Route 53 answers with for most targets. An alias has no TTL of its own.
const aliasTTL = 60

// route53Alias is one alias record set, as Route 53 keeps it.
type route53Alias struct {
	Name record.Name
	// Type is that of the answers, such as A or AAAA.
	Type record.Type
	// Target is a canonical ALIAS value.
	Target string
	// ZoneID is the target's hosted zone, or "" if the source does not give it.
	ZoneID  string
	At      record.Position
	Comment string
	// Text is the source's own words.
	Text string
	// Fault is a reason not to import the alias that the source's reader knows, such as a routing policy.
	Fault string
	// Joined is true for a further value of another alias's record, in a source whose one record holds both A and AAAA.
	// It is neither counted nor listed.
	Joined bool
}

// ownSets returns the aliases that are sets of their own in the source.
func ownSets(aliases []route53Alias) []route53Alias {
	return slices.DeleteFunc(slices.Clone(aliases), func(a route53Alias) bool { return a.Joined })
}

func (z *Zone) skipAliases(aliases []route53Alias, reason string) {
	for _, a := range ownSets(aliases) {
		z.Skipped = append(z.Skipped, Skipped{Name: a.Name, Type: string(a.Type), At: a.At, Reason: cmp.Or(a.Fault, reason), Text: a.Text})
	}
}

// target is without the prefix that the AWS console gives a load balancer. Both spellings mean the same one.
func (a route53Alias) target() string { return strings.TrimPrefix(a.Target, "dualstack.") }

// addRoute53Aliases imports as an ALIAS each alias A that Route 53 can write, together with its AAAA
// twin if it has one. It lists all other aliases. The zone must have its other sets already.
func (z *Zone) addRoute53Aliases(aliases []route53Alias) {
	// Each group is the address aliases of one name, which are imported together or not at all.
	groups := map[record.Name][]route53Alias{}
	var names []record.Name
	for _, alias := range aliases {
		if alias.Type != record.A && alias.Type != record.AAAA {
			z.skipAliases([]route53Alias{alias}, fmt.Sprintf("it is a Route 53 alias of type %s, and an ALIAS stands only for A and AAAA", alias.Type))
			continue
		}
		if groups[alias.Name] == nil {
			names = append(names, alias.Name)
		}
		groups[alias.Name] = append(groups[alias.Name], alias)
	}
	if len(names) == 0 {
		return
	}
	ordinary := z.addressTypes()
	faults := map[record.Name]string{}
	for _, name := range names {
		slices.SortStableFunc(groups[name], func(a, b route53Alias) int { return cmp.Compare(a.Type, b.Type) })
		faults[name] = z.aliasFault(groups[name], ordinary[name])
	}
	imported := map[record.Name]bool{}
	for _, entry := range z.Entries {
		imported[entry.Name] = imported[entry.Name] || entry.Type == record.A || entry.Type == record.ALIAS
	}
	for _, name := range names {
		group := groups[name]
		fault := cmp.Or(faults[name], z.chainFault(name, groups, faults, imported))
		if fault == "" {
			z.Entries = append(z.Entries, aliasEntry(group))
		} else {
			z.skipAliases(group, fault)
		}
	}
}

// addressTypes returns, for each name that has a set which an ALIAS cannot stand beside, that set's type.
func (z *Zone) addressTypes() map[record.Name]record.Type {
	types := map[record.Name]record.Type{}
	for _, entry := range z.Entries {
		if entry.Type.IsAddress() {
			types[entry.Name] = entry.Type
		}
	}
	for _, skipped := range z.Skipped {
		if typ := record.Type(skipped.Type); typ.IsAddress() {
			types[skipped.Name] = typ
		}
	}
	return types
}

// aliasFault says why a name's aliases, sorted by type, are not an ALIAS, or "". beside is the type of the name's ordinary address set, if any.
func (z *Zone) aliasFault(group []route53Alias, beside record.Type) string {
	first := group[0]
	for i, alias := range group {
		switch {
		case alias.Fault != "":
			return fmt.Sprintf("it is a Route 53 alias, and the %s alias at its name is not imported", alias.Type)
		case i > 0 && alias.Type == group[i-1].Type:
			return fmt.Sprintf("its name has several Route 53 aliases of type %s", alias.Type)
		case alias.target() != first.target():
			return "the A and AAAA aliases at its name have different targets, and an ALIAS has one"
		}
	}
	switch {
	case first.Type != record.A:
		return "it is a Route 53 alias for AAAA alone, and an ALIAS also answers for A"
	case beside != "":
		return fmt.Sprintf("it is a Route 53 alias, and an ALIAS cannot share its name with the %s there", beside)
	}
	target, known := awsalias.Lookup(z.Name, first.target())
	if !known {
		return fmt.Sprintf("it is a Route 53 alias to %s, and Zonegate writes none to a target of that kind", first.target())
	}
	for _, alias := range group {
		if alias.ZoneID != "" && target.ZoneID != "" && alias.ZoneID != target.ZoneID {
			return fmt.Sprintf("it is a Route 53 alias into the hosted zone %.40s, where an ALIAS to its target would name %s", alias.ZoneID, target.ZoneID)
		}
	}
	return ""
}

// chainFault follows aliases within the zone, and says why they do not end at something that is imported, or "".
func (z *Zone) chainFault(name record.Name, groups map[record.Name][]route53Alias, faults map[record.Name]string, imported map[record.Name]bool) string {
	// No sound chain is anywhere near this long, and a loop must end.
	const maxChain = 16
	for range maxChain {
		alias := groups[name][0]
		if target, _ := awsalias.Lookup(z.Name, alias.target()); target.Kind != awsalias.SameZone {
			return ""
		}
		name, _ = record.Target(record.ALIAS, alias.target())
		if imported[name] {
			return ""
		}
		if groups[name] == nil || faults[name] != "" {
			return fmt.Sprintf("it is a Route 53 alias that leads to %s, where no A or ALIAS is imported", name)
		}
	}
	return "it is a Route 53 alias that leads in a circle"
}

func aliasEntry(group []route53Alias) Entry {
	first := group[0]
	entry := Entry{Set: record.NewSet(first.Name, record.ALIAS, aliasTTL, first.target()), At: first.At}
	var comments []string
	for _, alias := range group {
		comments = append(comments, alias.Comment)
	}
	entry.Comment = strings.TrimSpace(strings.Join(slices.Compact(comments), "\n"))
	entry.aliases = group
	return entry
}
