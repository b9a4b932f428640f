package codeowners

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/textfile"
)

// On GitLab a pattern is a glob, and the file is made of sections. Each section that is not optional asks for an approval
// of its own, from any one owner on its last matching line. In this example zones/a.yaml needs both @platform and
// @team-a, and zones/b.yaml needs only @platform:
//
//	/zones/ @platform
//	[Zonegate] @team-a
//	/zones/
//	!/zones/b.yaml
//	^[Optional]
//	*.yaml @linters
//
// The generated lines have a section to themselves. Added to the end of another, they might be optional or excluded.
var gitlab = forgeRules{
	locations: []string{"CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"},
	section:   "[Zonegate]\n",
	header: "# From \"zonegate codeowners\", for GitLab. The last matching line of a section wins, so add no line to this\n" +
		"# section below these. Require approval from code owners on the protected branch.\n",
	caveat: "GitLab enforces CODEOWNERS only on Premium and Ultimate. With forge.requireReview, which works on " +
		"every plan, Zonegate applies only what the right people approved",
	takesEmail:        true,
	takesNestedGroups: true,
	unowned:           "no owner has to approve",
	empowered:         "can approve",
	patterns:          gitlabPatterns,
	parse:             parseGitLab,
}

var gitlabEscaper = strings.NewReplacer(`\`, `\\`, " ", `\ `, "*", `\*`, "?", `\?`, "[", `\[`)

func gitlabPatterns(dir string, locations []string) (patterns, error) {
	return globPatterns(gitlabEscaper.Replace(dir), locations), nil
}

// defaultSection is GitLab's name for the lines before the first heading.
const defaultSection = "codeowners"

var (
	// gitlabHeading captures the "^" of an optional section, the name, and the default owners. It skips the number of
	// approvals, since any number asks for at least one.
	gitlabHeading = regexp.MustCompile(`^(\^?)\[(.*?)\](?:\[\d*\])?(\s[@\w./\s+-]*)?`)
	// brokenHeading lacks its closing bracket.
	brokenHeading = regexp.MustCompile(`^\^?\[[^\]]*$`)
	// gitlabEntry captures the "!" of an exclusion, the pattern, and all the rest of the line.
	gitlabEntry = regexp.MustCompile(`^(!?)((?:\\\s|\S)*)\s*(.*)`)
	// gitlabOwner finds a role, an e-mail address, or a user or group, anywhere in a text.
	gitlabOwner = regexp.MustCompile(`@@\w+|[\w.%+-]+@[\w.-]*\w|@(?:[\w.-]+/)*[\w.-]*[\w-]`)
	gitlabRole  = regexp.MustCompile(`(?i)^@@(developer|maintainer|owner)s?$`)
)

// section has the lines of all headings with one name, in any case.
type section struct {
	// required is true if any of its lines is under a heading that is not optional.
	required            bool
	entries, exclusions []sectionEntry
}

type sectionEntry struct {
	glob   pathGlob
	owners []owner
}

type sections []*section

// heading is what a section's heading says about the lines up to the next one.
type heading struct {
	name          string
	optional      bool
	defaultOwners []owner
}

func parseGitLab(file zones.File) (*ruleset, error) {
	lines, misencoded, err := readLines(file, dropCommentLine)
	if err != nil {
		return nil, err
	}
	var all sections
	byName := map[string]*section{}
	current := heading{name: defaultSection}
	// Nothing says that GitLab skips a byte order mark.
	for _, l := range withByteOrderMark(file, lines) {
		if match := gitlabHeading.FindStringSubmatch(l.text); match != nil {
			current = heading{name: strings.ToLower(match[2]), optional: match[1] != "", defaultOwners: findOwners(match[3], l.number)}
			continue
		}
		if brokenHeading.MatchString(l.text) {
			continue // GitLab leaves the next lines in the section before
		}
		if byName[current.name] == nil {
			byName[current.name] = &section{}
			all = append(all, byName[current.name])
		}
		if err := byName[current.name].add(l, current); err != nil {
			return nil, &textfile.Error{At: record.Position{File: file.Path, Line: l.number}, Message: err.Error()}
		}
	}
	return &ruleset{approvals: all.approvals, misencoded: misencoded}, nil
}

// dropCommentLine leaves a "#" that follows a pattern. GitLab has no inline comments, so an owner after one counts.
func dropCommentLine(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return ""
	}
	return line
}

// findOwners ignores the words that are no owners, as GitLab does.
func findOwners(text string, line int) []owner {
	var owners []owner
	for _, name := range gitlabOwner.FindAllString(text, -1) {
		if !strings.HasPrefix(name, "@@") || gitlabRole.MatchString(name) {
			owners = append(owners, owner{name: name, line: line})
		}
	}
	return owners
}

func (s *section) add(l line, under heading) error {
	match := gitlabEntry.FindStringSubmatch(l.text)
	excludes, pattern, rest := match[1] != "", match[2], match[3]
	glob, err := parsePathGlob(pattern)
	if err != nil {
		return err
	}
	s.required = s.required || !under.optional
	switch {
	case excludes:
		s.exclusions = append(s.exclusions, sectionEntry{glob: glob})
	case rest == "":
		s.entries = append(s.entries, sectionEntry{glob: glob, owners: under.defaultOwners})
	default:
		s.entries = append(s.entries, sectionEntry{glob: glob, owners: findOwners(rest, l.number)})
	}
	return nil
}

// approvals has one list of owners for each required section that speaks of the file.
func (all sections) approvals(file string, work *budget) ([][]owner, error) {
	var approvals [][]owner
	for _, s := range all {
		owners, err := s.owners(file, work)
		if err != nil {
			return nil, err
		}
		if s.required && len(owners) > 0 {
			approvals = append(approvals, owners)
		}
	}
	return approvals, nil
}

// owners returns those of the last entry that matches the file. An exclusion holds wherever in the section it stands.
func (s *section) owners(file string, work *budget) ([]owner, error) {
	exclusion, err := lastMatch(s.exclusions, file, work)
	if err != nil || exclusion != nil {
		return nil, err
	}
	entry, err := lastMatch(s.entries, file, work)
	if err != nil || entry == nil {
		return nil, err
	}
	return entry.owners, work.spend(ownerCost * len(entry.owners))
}

// lastMatch returns nil if no entry matches the file.
func lastMatch(entries []sectionEntry, file string, work *budget) (*sectionEntry, error) {
	for i := range slices.Backward(entries) {
		glob := entries[i].glob
		mayMatch, cost := strings.HasPrefix(file, glob.prefix), ruleCost
		if mayMatch {
			cost += glob.size * len(file)
		}
		if err := work.spend(cost); err != nil {
			return nil, err
		}
		if mayMatch && glob.matches(file) {
			return &entries[i], nil
		}
	}
	return nil, nil
}
