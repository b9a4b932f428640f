package zones

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// newZone checks the teams' blocks against the policy and against each other.
func newZone(setting *Setting, blocks []*block) *Zone {
	z := &Zone{Setting: setting, blocks: blocks, Faulty: map[record.Name]bool{}, Disputed: map[record.Name]bool{}, disputes: map[record.Key]bool{}}
	z.contributions, z.faultyContributions = map[record.Name][]*Record{}, map[teamAtName]bool{}
	var contributions []*Record
	for _, key := range setting.misfiled {
		z.dispute(key)
	}
	for _, b := range blocks {
		for _, name := range b.faulty {
			z.keep(b.team, record.Key{Name: name})
		}
		z.Records = slices.Grow(z.Records, len(b.records))
		for _, rec := range b.records {
			if z.isContribution(rec) {
				contributions = append(contributions, rec)
			} else if code, message := z.checkRecord(rec); message != "" {
				z.reject(rec, code, message)
			} else {
				z.Records = append(z.Records, rec)
			}
		}
		for _, rule := range b.rules {
			z.addRule(rule)
		}
		z.addEphemeral(b)
	}
	slices.SortFunc(z.Records, func(a, b *Record) int {
		if order := a.Key().Compare(b.Key()); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line))
	})
	z.checkNames()
	z.checkCuts()
	z.addContributions(contributions)
	return z
}

func (z *Zone) addEphemeral(b *block) {
	if len(b.ephemeral) == 0 {
		return
	}
	if z.ephemeral == nil {
		z.ephemeral = map[string][]record.Name{}
	}
	z.ephemeral[b.team] = append(z.ephemeral[b.team], b.ephemeral...)
}

// keep protects the live sets behind a record that is not applied.
func (z *Zone) keep(team string, key record.Key) {
	switch {
	case z.Holder(key.Name) == team:
		z.Faulty[key.Name] = true
	case slices.Contains(z.Contributors(key.Name), team):
		// Whatever it has declared, it never had more here than TXT values.
		z.faultyContributions[teamAtName{team: team, name: key.Name}] = true
	default:
		z.dispute(key)
	}
}

func (z *Zone) dispute(key record.Key) {
	z.Disputed[key.Name] = true
	z.disputes[key] = true
}

// childrensRecords returns what the blocks declare that belongs in a zone below this one. Delegations
// and their glue belong here.
func (s *Setting) childrensRecords(blocks []*block) []record.Key {
	if len(s.children) == 0 {
		return nil
	}
	var keys []record.Key
	nameServers := map[record.Name]bool{}
	for _, b := range blocks {
		for _, name := range b.faulty {
			keys = append(keys, record.Key{Name: name})
		}
		for _, rec := range b.records {
			keys = append(keys, rec.Key())
			noteNameServers(nameServers, rec)
		}
	}
	return slices.DeleteFunc(keys, func(key record.Key) bool {
		child, ok := s.Child(key.Name)
		return !ok || isGlue(nameServers, key) || key.Name == child && isDelegation(key.Type)
	})
}

func noteNameServers(nameServers map[record.Name]bool, rec *Record) {
	if rec.Type != record.NS {
		return
	}
	for _, value := range rec.Values {
		if target, ok := record.Target(rec.Type, value); ok {
			nameServers[target] = true
		}
	}
}

func isGlue(nameServers map[record.Name]bool, key record.Key) bool {
	return nameServers[key.Name] && (key.Type == record.A || key.Type == record.AAAA)
}

func isDelegation(typ record.Type) bool { return typ == record.NS || typ == record.DS }

func (z *Zone) report(rec *Record, problem record.Problem) {
	if problem.Severity == record.Warning && slices.Contains(rec.Silence, problem.Code) {
		return
	}
	problem.Team, problem.Zone, problem.Name = rec.Team, z.Name, rec.Name
	z.Problems = append(z.Problems, problem)
}

func (z *Zone) reject(rec *Record, code record.Code, message string) {
	z.keep(rec.Team, rec.Key())
	if rec.Type != record.TXT && slices.Contains(z.Contributors(rec.Name), rec.Team) {
		z.disputes[rec.Key()] = true // it may be the holder's record, in a file that was renamed
	}
	z.report(rec, record.Errorf(code, rec.At, "%s", message))
}

func (z *Zone) checkRecord(rec *Record) (record.Code, string) {
	if denial := z.Denial(rec.Team, rec.Name); denial != "" {
		return record.CodeNotGranted, denial
	}
	if denial := z.IgnoreDenial(rec.Key()); denial != "" {
		return record.CodeNotGranted, denial
	}
	if denial := z.certainDenial(rec.Team, rec.From.Objects()); denial != "" {
		return record.CodeNotGranted, denial
	}
	if denial := z.LimitDenial(rec.Team, &rec.Set); denial != "" {
		return record.CodeNotGranted, denial
	}
	return record.CodeInvalid, z.checkHorizon(rec.Providers)
}

// Refusal says why a team may not have such a set at a name that it is granted, or "" if it may. It gives
// a discovered set the same checks and words as a file's record.
func (z *Zone) Refusal(team string, key record.Key) (record.Code, string) {
	if denial := z.IgnoreDenial(key); denial != "" {
		return record.CodeNotGranted, denial
	}
	if fault := misplaced(key, z.Name); fault != "" || key.Type != record.NS && key.Type != record.DNAME {
		return record.CodeInvalid, fault
	}
	for _, grant := range slices.Sorted(maps.Keys(z.grants)) {
		if grant.Below(key.Name) && z.grants[grant] != team {
			return record.CodeNotGranted, z.takesOver(key, grant)
		}
	}
	return "", ""
}

func (z *Zone) takesOver(key record.Key, grant record.Name) string {
	return fmt.Sprintf("%s would take over %s, which is granted to %s", key, grant, z.grants[grant])
}

func (z *Zone) checkHorizon(horizon Horizon) string {
	for _, provider := range horizon {
		if !slices.Contains(z.Providers, provider) {
			return fmt.Sprintf("the zone %s has no provider %q%s", z.Name, provider, suggest(z.Problems, "; ", provider, z.Providers))
		}
	}
	return ""
}

// addRule keeps a sound rule. What an unsound one would publish is unknown, so its team gets no deletions.
func (z *Zone) addRule(rule *Rule) {
	member, isMember := z.Members[rule.Team]
	code, message := record.CodeNotGranted, cmp.Or(z.certainDenial(rule.Team, rule.reads()), member.Limits.ttlDenial(rule.Team, rule.TTL))
	switch {
	case !isMember:
		message = fmt.Sprintf("%s holds no name in %s, so it can discover none there", rule.Team, z.Name)
	case message == "":
		code, message = record.CodeInvalid, z.checkHorizon(rule.Providers)
	}
	if message == "" {
		z.Rules = append(z.Rules, rule)
		return
	}
	problem := record.Errorf(code, rule.At, "%s", message)
	problem.Team, problem.Zone = rule.Team, z.Name
	z.Problems = append(z.Problems, problem)
	z.withUnsoundRule = append(z.withUnsoundRule, rule.Team)
}

// checkNames drops the records that cannot share their name. Neither of two is preferred.
func (z *Zone) checkNames() {
	// Comparing all pairs at one name would take quadratic time, so each record is compared with a window of
	// those before it. A name has at most one sound set for each type and provider. If it has more records
	// than the window, two within the window collide, and so an error is still reported.
	window := (len(allTypes) + 1) * len(z.Providers)
	dropped := map[*Record]bool{}
	crowded := map[record.Name]bool{}
	for i, rec := range z.Records {
		if i > window && z.Records[i-window-1].Name == rec.Name {
			crowded[rec.Name] = true // not every pair is compared, so none of them is known to be sound
			continue
		}
		for j := i - 1; j >= max(0, i-window) && z.Records[j].Name == rec.Name; j-- {
			first, second := z.Records[j], rec
			if first.At.File == second.At.File && first.At.Line > second.At.Line {
				first, second = second, first
			}
			if dropped[first] && dropped[second] {
				continue
			}
			problem, collides := collision(first, second)
			if !collides {
				continue
			}
			z.keep(second.Team, second.Key())
			z.report(second, problem)
			dropped[first], dropped[second] = true, true
		}
	}
	z.Records = slices.DeleteFunc(z.Records, func(rec *Record) bool { return dropped[rec] || crowded[rec.Name] })
}

func (z *Zone) drop(dropped map[*Record]bool) {
	if len(dropped) > 0 {
		z.Records = slices.DeleteFunc(z.Records, func(rec *Record) bool { return dropped[rec] })
	}
}

// collision says why two records cannot both stand at one name. A record with no type follows an
// object, and may turn out to be of any address type.
func collision(first, second *Record) (problem record.Problem, collides bool) {
	a, b := first.Type, second.Type
	switch {
	case !first.Providers.overlaps(second.Providers):
		return record.Problem{}, false
	case a == b && a != "":
		return record.Errorf(record.CodeDuplicate, second.At, "%s is declared twice, at %s and %s; put all its values in one record", first.Key(), first.At, second.At), true
	case a == "" && (b == "" || b.IsAddress()) || b == "" && a.IsAddress():
		return record.Errorf(record.CodeDuplicate, second.At, "%s is given an address twice, at %s and %s; keep one, or give each its own type", first.Name, first.At, second.At), true
	case a != "" && b != "" && first.Clashes(&second.Set):
		return record.Errorf(record.CodeConflict, second.At, "%s cannot have both %s (%s) and %s (%s) records; remove one", first.Name, a, first.At, b, second.At), true
	}
	return record.Problem{}, false
}

// checkCuts looks at the records that reach past their own name: delegations, DNAMEs and wildcards.
func (z *Zone) checkCuts() {
	grants := slices.Sorted(maps.Keys(z.grants))
	below := grantIndex{}
	for _, grant := range grants {
		for name := grant.Parent(); name != ""; name = name.Parent() {
			below.add(z.Setting, name, grant)
		}
	}
	cuts := map[record.Name]*Record{}
	nameServers := map[record.Name]bool{}
	dropped := map[*Record]bool{}
	for _, rec := range z.Records {
		if rec.Type != record.NS && rec.Type != record.DNAME {
			continue
		}
		if grant := z.grantCutOff(rec, below); grant != "" {
			dropped[rec] = true
			z.reject(rec, record.CodeNotGranted, z.takesOver(rec.Key(), grant))
			continue
		}
		cuts[rec.Name] = rec
		noteNameServers(nameServers, rec)
	}
	for _, rec := range z.Records {
		if isGlue(nameServers, rec.Key()) {
			continue
		}
		delegates := isDelegation(rec.Type)
		if child, ok := z.Child(rec.Name); ok && (rec.Name != child || !delegates) {
			dropped[rec] = true
			z.reject(rec, record.CodeInvalid, fmt.Sprintf("%s belongs to the zone %s, not %s; move the record under that zone", rec.Name, child, z.Name))
		} else if cut := cutAbove(cuts, rec, delegates); cut != nil {
			z.report(rec, record.Warnf(record.CodeShadowed, rec.At, "%s will not be served: %s (%s) sends its queries elsewhere", rec.Key(), cut.Key(), cut.At))
		}
	}
	z.drop(dropped)
	z.checkWildcards(grants)
}

// grantCutOff returns another team's grant below a delegation or DNAME. A delegation to one of the
// policy's own zones cuts off nothing, as the same grants apply there.
func (z *Zone) grantCutOff(rec *Record, below grantIndex) record.Name {
	if _, isChild := z.children[rec.Name]; isChild && rec.Type == record.NS {
		return ""
	}
	return below.notOf(z.Setting, rec.Name, rec.Team)
}

// grantIndex files grants under names. It answers whether a name has a grant of another team than the
// one that asks, and for that it is enough to keep two grants of different teams.
type grantIndex map[record.Name][]record.Name

func (x grantIndex) add(s *Setting, name, grant record.Name) {
	if kept := x[name]; len(kept) == 0 || len(kept) == 1 && s.grants[kept[0]] != s.grants[grant] {
		x[name] = append(kept, grant)
	}
}

func (x grantIndex) notOf(s *Setting, name record.Name, team string) record.Name {
	for _, grant := range x[name] {
		if s.grants[grant] != team {
			return grant
		}
	}
	return ""
}

func cutAbove(cuts map[record.Name]*Record, rec *Record, delegates bool) *Record {
	if len(cuts) == 0 {
		return nil
	}
	cut := cuts[rec.Name]
	if cut == nil || cut.Type != record.NS || delegates {
		_, cut = longestMatch(cuts, rec.Name.Parent())
	}
	if cut == nil || !cut.Providers.overlaps(rec.Providers) {
		return nil
	}
	return cut
}

// checkWildcards warns of a wildcard that answers for another team's grant, which it does for as long
// as no record exists on the way down to that grant (RFC 4592).
func (z *Zone) checkWildcards(grants []record.Name) {
	if !slices.ContainsFunc(z.Records, func(rec *Record) bool { return rec.Name.IsWildcard() }) {
		return
	}
	exists, byClosest := z.existingNames(), grantIndex{}
	for _, grant := range grants {
		if closest, _ := longestMatch(exists, grant); closest != grant {
			byClosest.add(z.Setting, closest, grant)
		}
	}
	for _, rec := range z.Records {
		if !rec.Name.IsWildcard() {
			continue
		}
		if grant := byClosest.notOf(z.Setting, rec.Name.Parent(), rec.Team); grant != "" {
			z.report(rec, record.Warnf(record.CodeShadowed, rec.At,
				"%s also answers for %s until %s, which holds that name, has a record there", rec.Name, grant, z.grants[grant]))
		}
	}
}

func (z *Zone) existingNames() map[record.Name]bool {
	exists := map[record.Name]bool{}
	for _, rec := range z.Records {
		for name := rec.Name; name != "" && !exists[name]; name = name.Parent() {
			exists[name] = true
		}
	}
	return exists
}
