package zones

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/externaldns"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// MarkLabel is the label in each zone below which the ownership marks are kept. No team may write below it.
const MarkLabel = "_zonegate"

// DefaultTeamMaxDeletes is how many sets a team may delete at once over all its zones, unless the policy says otherwise.
const DefaultTeamMaxDeletes = 50

// AllNamespaces lets a team that lists it read every namespace.
const AllNamespaces = "*"

const (
	defaultMaxDeletes = 10
	// maxSharedZoneName leaves room in a 253-character name for a mark's two labels.
	maxSharedZoneName = 216
)

// Policy is _policy.yaml: who may do what.
type Policy struct {
	Path    string
	Zones   map[record.Name]ZonePolicy
	Teams   map[string]TeamPolicy
	Admins  []string
	Approve []string
	// HasApprove is true if it has the key approve, even with no id.
	HasApprove bool
	Freeze     Freeze

	grants    map[record.Name]string
	zoneLines map[record.Name]int
}

// ZonePolicy is the policy's entry for one zone.
type ZonePolicy struct {
	Providers []string
	// Ownership holds at each provider that OwnershipByProvider does not list. OwnershipAt reads both.
	Ownership           Ownership
	OwnershipByProvider map[string]Ownership
	// Ignore lists the names that are ignored with all below them, and IgnoreSets has the rest of the ignore list.
	Ignore       []record.Name
	IgnoreSets   []IgnoreEntry
	MaxDeletes   int
	TakeOverFrom []string
	// ExternalDNS is how external-dns names its markers in the zone, besides its default.
	ExternalDNS externaldns.Naming
	// ExactMarkers turns off guessing: a marker that fits neither ExternalDNS nor the default protects nothing.
	ExactMarkers bool
}

// TeamPolicy is the policy's entry for one team.
type TeamPolicy struct {
	Names      []record.Name
	Namespaces []string
	Nodes      bool
	Reviewers  []string
	Limits     TeamLimits
	// AddTXT lists, sorted, the names at which it may add values to another team's TXT.
	AddTXT []record.Name
	// MaxDeletes bounds its deletions over all its zones.
	MaxDeletes int
}

// ZoneOf returns the longest zone that the name is within.
func (p *Policy) ZoneOf(name record.Name) (record.Name, bool) {
	zone, _ := longestMatch(p.Zones, name)
	return zone, zone != ""
}

// Holder returns the team with the longest grant that covers the name, and that grant.
func (p *Policy) Holder(name record.Name) (team string, grant record.Name) {
	grant, team = longestMatch(p.grants, name)
	return team, grant
}

// CheckProviders reports the providers that zones name and the configuration lacks.
func (p *Policy) CheckProviders(configured []string) []record.Problem {
	var problems []record.Problem
	for name, zone := range p.Zones {
		for _, provider := range zone.Providers {
			if !slices.Contains(configured, provider) {
				problem := record.Errorf(record.CodeInvalid, record.Position{File: p.Path, Line: p.zoneLines[name]},
					"the zone %s names the provider %q, which is not in the configuration; %s", name, provider, yamlfile.Suggest(provider, configured))
				problem.Zone, problem.Provider = name, provider
				problems = append(problems, problem)
			}
		}
	}
	return record.SortProblems(problems)
}

func longestMatch[T any](byName map[record.Name]T, name record.Name) (record.Name, T) {
	// Most zones have no ignore list and no zones below them, and every set is looked up in both.
	for ; name != "" && len(byName) > 0; name = name.Parent() {
		if value, ok := byName[name]; ok {
			return name, value
		}
	}
	var none T
	return "", none
}

var (
	policyKeys      = []string{"zones", "teams", "admins", "approve", "freeze"}
	zonePolicyKeys  = []string{"providers", "ownership", "ignore", "maxDeletes", "takeOverFrom", "externalDNS"}
	externalDNSKeys = []string{"prefix", "suffix", "wildcard", "guess"}
	teamPolicyKeys  = []string{"names", "namespaces", "nodes", "addTXT", "types", "ttl", "wildcards", "reviewers", "maxDeletes"}
)

// word is a kind of identifier, with what to say when a text is not one.
type word struct {
	pattern func() *regexp.Regexp
	advice  string
}

var (
	plainWord     = word{lazyPattern(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`), `a name of up to 63 letters, digits, ".", "_" and "-"`}
	namespaceWord = word{lazyPattern(`^(\*|[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)$`), `a namespace, or "*" for all`}
	reviewerWord  = word{lazyPattern(`^(@[\w.-]+(/[\w.-]+)*|[\w.+-]+@[\w.-]+)$`), `"@user", "@org/team" or an e-mail address`}
	ownerWord     = word{lazyPattern(`^[!-~]{1,253}$`), "an owner id, such as prod or external-dns:default"}
	affixWord     = word{lazyPattern(`^([\w.-]|%\{record_type\}){0,100}$`), "part of a name, as given to external-dns"}
	planIDWord    = word{lazyPattern(`^[0-9a-f]{12}$`), "a plan id: the 12 hex digits that the plan prints"}
)

// lazyPattern compiles a pattern when it is first used. One with a long repeat takes hundreds of kilobytes.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (w word) parse(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !w.pattern().MatchString(text) {
		return "", fmt.Errorf("%.60q is not %s", text, w.advice)
	}
	return text, nil
}

func parsePlanID(text string) (string, error) { return planIDWord.parse(strings.ToLower(text)) }

// parseSubtree reads a name that stands for itself and all below it.
func parseSubtree(text string) (record.Name, error) {
	name, err := record.ParseName(strings.TrimSpace(text))
	if err == nil && name.IsWildcard() {
		return "", fmt.Errorf("%q is a wildcard; write %s, which covers all below it", name, name.Parent())
	}
	return name, err
}

// parsePolicy returns nil if the file has any error. If one grant were left out, its names would fall to
// the team with the next shorter grant.
func parsePolicy(file File) (*Policy, []record.Problem) {
	if file.Err != nil {
		return nil, []record.Problem{file.refusal()}
	}
	doc, root := yamlfile.Parse(file.Path, file.Data)
	fields, ok := doc.Fields(root, "the policy", policyKeys...)
	if !ok {
		return nil, doc.Problems()
	}
	policy := &Policy{
		Path:       file.Path,
		Zones:      map[record.Name]ZonePolicy{},
		Teams:      map[string]TeamPolicy{},
		Admins:     yamlfile.Scalars(doc, fields.Get("admins"), "admins", reviewerWord.parse),
		Approve:    yamlfile.Scalars(doc, fields.Get("approve"), "approve", parsePlanID),
		HasApprove: fields.Get("approve") != nil,
		Freeze:     parseFreeze(doc, fields.Get("freeze")),
		grants:     map[record.Name]string{},
		zoneLines:  map[record.Name]int{},
	}
	policy.parseZones(doc, doc.Require(root, fields, "zones", "{example.com: {providers: [local]}}"))
	warnings := policy.parseTeams(doc, doc.Require(root, fields, "teams", "{platform: {names: [example.com]}}"))
	if doc.Errors() > 0 {
		return nil, doc.Problems()
	}
	return policy, warnings
}

func (p *Policy) parseZones(doc *yamlfile.Doc, node *yaml.Node) {
	entries, _ := doc.Entries(node, "zones")
	for _, entry := range entries {
		name, ok := yamlfile.Scalar(doc, entry.Key, "zone", parseSubtree)
		if !ok {
			continue
		}
		if first, seen := p.zoneLines[name]; seen {
			doc.Duplicate(entry.Key, "the zone "+string(name), first)
		}
		p.zoneLines[name] = entry.Key.Line
		p.Zones[name] = parseZonePolicy(doc, entry, name)
	}
}

func parseZonePolicy(doc *yamlfile.Doc, entry yamlfile.Entry, name record.Name) ZonePolicy {
	fields, ok := doc.Fields(entry.Value, "the zone "+string(name), zonePolicyKeys...)
	if !ok {
		return ZonePolicy{}
	}
	zone := ZonePolicy{
		Providers:    parseProviders(doc, doc.Require(entry.Key, fields, "providers", "[local]")),
		MaxDeletes:   doc.Count(fields.Get("maxDeletes"), "maxDeletes", defaultMaxDeletes),
		TakeOverFrom: yamlfile.Scalars(doc, fields.Get("takeOverFrom"), "takeOverFrom", ownerWord.parse),
	}
	zone.ExternalDNS, zone.ExactMarkers = parseNaming(doc, fields.Get("externalDNS"))
	zone.Ignore, zone.IgnoreSets = parseIgnore(doc, fields.Get("ignore"), name)
	zone.Ownership, zone.OwnershipByProvider = parseOwnership(doc, fields.Get("ownership"), zone.Providers)
	if len(zone.ProvidersWith(Shared)) > 0 && len(name) > maxSharedZoneName {
		doc.Errorf(entry.Key, "the zone's name leaves no room for ownership marks; use ownership: exclusive")
	}
	return zone
}

func parseNaming(doc *yamlfile.Doc, node *yaml.Node) (_ externaldns.Naming, exact bool) {
	fields, _ := doc.Fields(node, "externalDNS", externalDNSKeys...)
	affix := func(key string) string {
		text, _ := yamlfile.Scalar(doc, fields.Get(key), key, affixWord.parse)
		return strings.ToLower(text)
	}
	naming := externaldns.Naming{Prefix: affix("prefix"), Suffix: affix("suffix"), Wildcard: affix("wildcard")}
	if naming.Prefix != "" && naming.Suffix != "" {
		doc.Errorf(node, "external-dns takes a prefix or a suffix, not both; keep the one that it runs with")
	}
	return naming, !doc.Bool(fields.Get("guess"), "guess", naming == externaldns.Naming{})
}

// parseProviders reads a list of providers, sorted and distinct.
func parseProviders(doc *yamlfile.Doc, node *yaml.Node) []string {
	before := doc.Errors()
	providers := yamlfile.Scalars(doc, node, "providers", plainWord.parse)
	if node != nil && len(providers) == 0 && doc.Errors() == before {
		doc.Errorf(node, "providers is empty; name at least one")
	}
	slices.Sort(providers)
	providers = slices.Compact(providers)
	if len(providers) > maxProviders {
		doc.Errorf(node, "the list is over the limit of %d providers", maxProviders)
		return nil
	}
	return providers
}

func (p *Policy) parseTeams(doc *yamlfile.Doc, node *yaml.Node) (warnings []record.Problem) {
	aboveZones := map[record.Name]bool{}
	for zone := range maps.Keys(p.Zones) {
		for name := zone; name != ""; name = name.Parent() {
			aboveZones[name] = true
		}
	}
	grantLines := map[record.Name]int{}
	entries, _ := doc.Entries(node, "teams")
	for _, entry := range entries {
		name, _ := yamlfile.Scalar(doc, entry.Key, "team", plainWord.parse)
		fields, ok := doc.Fields(entry.Value, "the team "+name, teamPolicyKeys...)
		if !ok {
			continue
		}
		team := TeamPolicy{
			Namespaces: yamlfile.Scalars(doc, fields.Get("namespaces"), "namespaces", namespacesWord.parse),
			Nodes:      doc.Bool(fields.Get("nodes"), "nodes", false),
			Reviewers:  yamlfile.Scalars(doc, fields.Get("reviewers"), "reviewers", reviewerWord.parse),
			Limits:     parseTeamLimits(doc, fields),
			MaxDeletes: doc.Count(fields.Get("maxDeletes"), "maxDeletes", DefaultTeamMaxDeletes),
		}
		for _, item := range doc.List(doc.Require(entry.Key, fields, "names", "[a.example.com]"), "names") {
			grant, ok := yamlfile.Scalar(doc, item, "names", parseSubtree)
			if !ok {
				continue
			}
			if first, seen := grantLines[grant]; seen {
				doc.Duplicate(item, "the grant of "+string(grant), first)
			}
			if _, inZone := p.ZoneOf(grant); !inZone && !aboveZones[grant] {
				warnings = append(warnings, record.Warnf(record.CodeInvalid, doc.At(item),
					"the grant of %s to %s is in none of the policy's zones; write the name in full", grant, name))
			}
			grantLines[grant], p.grants[grant] = item.Line, name
			team.Names = append(team.Names, grant)
		}
		addTXT, outside := p.parseAddTXT(doc, fields.Get("addTXT"), name)
		team.AddTXT, warnings = addTXT, append(warnings, outside...)
		p.Teams[name] = team
	}
	return warnings
}
