package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const policyPath = "_policy.yaml"

// Options say where imported zones are to go.
type Options struct {
	// Team gets every record. If it is empty, Policy's grants split the zones.
	Team string
	// Provider serves the zones that Policy lacks.
	Provider string
	// Horizons keeps a zone's records to one of its providers.
	Horizons map[record.Name]string
	// Policy is the existing one, if any.
	Policy *zones.Policy
	// Declared has the zones of the files that the new ones will stand beside.
	Declared map[record.Name]*zones.Zone
}

// Result is the zones as files, with an account of every record set.
type Result struct {
	// Files are the team files, as <team>/<zone>.yaml.
	Files []zones.File
	// Policy is the whole policy or, if there is one already, what must be added to it.
	Policy  string
	Skipped []Skipped
	Notes   []record.Problem
	// Imported counts the source's sets that are in Files, where one ALIAS may stand for an A and an AAAA alias. Reserved
	// counts those that are the provider's own, and Marks Zonegate's marks. With Skipped, they add up to what the source holds.
	Imported, Reserved, Marks int
}

// part is one team's share of a zone, which becomes one file.
type part struct {
	Zone
	team, horizon string
}

func (p *part) path() string {
	name := strings.ReplaceAll(string(p.Name), "/", "_")
	if p.horizon != "" {
		name += "@" + p.horizon
	}
	return p.team + "/" + name + ".yaml"
}

// Arrange writes zones as team files. It loads what it wrote, and skips each set that does not come
// back exactly, so the files are valid and mean what the source did.
func Arrange(found []*Zone, options Options) (*Result, error) {
	whole, added := options.policies(found)
	policyFile := zones.File{Path: policyPath, Data: []byte(whole.text())}
	estate := zones.Load(".", []zones.File{policyFile}, nil)
	if estate.Policy == nil {
		return nil, fmt.Errorf("the policy would be invalid: %s", estate.Problems()[0].Message)
	}
	result := &Result{Policy: added.text()}
	var parts []*part
	marked := map[record.Name]bool{}
	for _, zone := range found {
		var takeOverFrom []string
		if options.Policy != nil {
			takeOverFrom = options.Policy.Zones[zone.Name].TakeOverFrom
		}
		clean := zone.withoutBookkeeping(takeOverFrom)
		clean.Horizon = cmp.Or(zone.Horizon, options.Horizons[zone.Name])
		marked[zone.Name] = marked[zone.Name] || clean.Marks > 0
		parts = append(parts, options.split(clean, estate.Policy, result)...)
	}
	// Skipping one set can make another invalid, as with a delegation and its glue, so this repeats until all load.
	for again := true; again; {
		result.Files = nil
		lines := make([]map[record.Key]int, len(parts))
		for i, p := range parts {
			slices.SortStableFunc(p.Skipped, func(a, b Skipped) int { return cmp.Or(treeOrder(a.Name, b.Name), cmp.Compare(a.Type, b.Type)) })
			var text string
			text, lines[i] = teamText(&p.Zone, p.horizon)
			if p.team != "" {
				result.Files = append(result.Files, zones.File{Path: p.path(), Data: []byte(text)})
			}
		}
		estate = zones.Load(".", append([]zones.File{policyFile}, result.Files...), estate)
		faults := indexFaults(estate.Problems())
		again = false
		for i, p := range parts {
			before := len(p.Entries)
			if err := p.keepLoaded(estate.Zones[p.Name], lines[i], faults); err != nil {
				return nil, err
			}
			again = again || len(p.Entries) < before
		}
		if problems := estate.Problems(); !again && record.HasErrors(problems) {
			return nil, fmt.Errorf("the result would be invalid: %s", problems[0])
		}
	}
	for _, p := range parts {
		for _, entry := range p.Entries {
			result.Imported += entry.sourceSets()
		}
		result.Skipped = append(result.Skipped, p.Skipped...)
	}
	for _, name := range slices.Sorted(maps.Keys(marked)) {
		result.Notes = append(result.Notes, options.policyNotes(name, whole, added)...)
		result.Notes = append(result.Notes, options.protectSkipped(estate.Zones[name], parts, marked[name])...)
	}
	return result, nil
}

// treeOrder puts a name before those below it, and keeps each subtree together.
func treeOrder(a, b record.Name) int {
	left, right := strings.Split(string(a), "."), strings.Split(string(b), ".")
	slices.Reverse(left)
	slices.Reverse(right)
	return slices.Compare(left, right)
}

// split shares a zone among the teams. What is granted to nobody is left as a comment in the first team's file.
func (o Options) split(zone *Zone, policy *zones.Policy, result *Result) []*part {
	byTeam := map[string]*part{}
	partOf := func(name record.Name) *part {
		holder, _ := policy.Holder(name)
		team := cmp.Or(o.Team, holder)
		if byTeam[team] == nil {
			byTeam[team] = &part{Zone: Zone{Name: zone.Name}, team: team, horizon: zone.Horizon}
		}
		return byTeam[team]
	}
	result.Notes = append(result.Notes, zone.Notes...)
	result.Marks += zone.Marks
	for _, skipped := range zone.Skipped {
		if (record.Key{Name: skipped.Name, Type: record.Type(skipped.Type)}).Reserved(zone.Name) {
			result.Reserved++
			continue
		}
		p := partOf(skipped.Name)
		p.Skipped = append(p.Skipped, skipped)
	}
	for _, entry := range slices.SortedStableFunc(slices.Values(zone.Entries), func(a, b Entry) int {
		return cmp.Or(treeOrder(a.Name, b.Name), cmp.Compare(a.Type, b.Type))
	}) {
		if entry.Key().Reserved(zone.Name) {
			result.Reserved++
			continue
		}
		switch p, rival := partOf(entry.Name), o.rival(zone, &entry.Set); {
		case p.team == "":
			p.leaveOut(entry, "it is granted to no team")
		case rival != nil:
			p.leaveOut(entry, fmt.Sprintf("%s declares that name already", rival.At))
		default:
			p.Entries = append(p.Entries, entry)
		}
	}
	if len(byTeam) == 0 {
		partOf(zone.Name)
	}
	parts := slices.SortedFunc(maps.Values(byTeam), func(a, b *part) int { return cmp.Compare(a.team, b.team) })
	if len(parts) > 1 && parts[0].team == "" {
		parts[1].Skipped = append(parts[1].Skipped, parts[0].Skipped...)
		parts = parts[1:]
	}
	parts[0].Comment = zone.Comment
	return parts
}

// rival returns a record of the existing files that the set could not stand beside.
func (o Options) rival(zone *Zone, set *record.Set) *zones.Record {
	if o.Declared[zone.Name] == nil {
		return nil
	}
	for _, rec := range o.Declared[zone.Name].RecordsAt(set.Name) {
		clashes := rec.Type == set.Type || rec.Clashes(set) || rec.Type == "" && set.Type.IsAddress()
		if clashes && (zone.Horizon == "" || rec.Providers.Has(zone.Horizon)) {
			return rec
		}
	}
	return nil
}

// loadFaults files the loader's errors by their position.
type loadFaults map[record.Position]record.Problem

func indexFaults(problems []record.Problem) loadFaults {
	faults := loadFaults{}
	for _, problem := range problems {
		if problem.Severity == record.Error {
			faults[problem.Position] = problem
		}
	}
	return faults
}

// keepLoaded skips the entries that the loader refused.
func (p *part) keepLoaded(loaded *zones.Zone, lines map[record.Key]int, faults loadFaults) error {
	if loaded == nil {
		for _, problem := range faults {
			return fmt.Errorf("the result would be invalid: %s", problem)
		}
	}
	var kept []Entry
	for i, entry := range p.Entries {
		if slices.ContainsFunc(loaded.RecordsAt(entry.Name), func(rec *zones.Record) bool {
			return rec.At.File == p.path() && rec.Type == entry.Type && rec.Same(&entry.Set)
		}) {
			kept = append(kept, entry)
			continue
		}
		// A record in block style has a line for each field and value.
		at := record.Position{File: p.path(), Line: lines[entry.Key()]}
		end := at.Line + len(entry.ExactValues()) + 6
		if i+1 < len(p.Entries) {
			end = min(end, lines[p.Entries[i+1].Key()])
		}
		for at.Line+1 < end && faults[at].Message == "" {
			at.Line++
		}
		reason := cmp.Or(refusalReason(loaded, entry.Key()), faults[at].Message)
		// The loader reports a clash once, and by lines that are not the source's.
		if code := faults[at].Code; reason == "" || code == record.CodeConflict || code == record.CodeDuplicate {
			reason = cmp.Or(p.clash(i), reason)
		}
		if reason == "" {
			return fmt.Errorf("%s: %s cannot be written so that it reads back the same; is the zone over a file's size limit?", entry.At, entry.Key())
		}
		p.leaveOut(entry, reason)
	}
	p.Entries = kept
	return nil
}

// clash says which of its neighbours an entry cannot share its name with, or "".
func (p *part) clash(i int) string {
	entry := p.Entries[i]
	for _, step := range []int{-1, 1} {
		for j := i + step; j >= 0 && j < len(p.Entries) && p.Entries[j].Name == entry.Name; j += step {
			if other := p.Entries[j]; other.Type == entry.Type || other.Clashes(&entry.Set) {
				return fmt.Sprintf("it cannot share its name with the %s at %s; keep one", other.Type, other.At)
			}
		}
	}
	return ""
}
