package codeowners

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	parser "github.com/hmarr/codeowners"

	"github.com/zonegate/zonegate/zones"
)

// On GitHub a pattern is a glob, the last matching line wins, and any one of its owners may approve.
var github = forgeRules{
	locations: []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"},
	header: "# From \"zonegate codeowners\". The last matching line wins, so keep these at the end of the file.\n" +
		"# Require review from code owners on the branch, so that only a team can speak for its names.\n",
	takesEmail: true,
	unowned:    "no owner has to approve",
	empowered:  "can approve",
	patterns:   githubPatterns,
	parse:      parseGitHub,
}

const (
	// githubMaxSize is the size from which GitHub ignores the file.
	githubMaxSize = 3 << 20
	maxGlobBytes  = 128 << 10
)

var globEscaper = strings.NewReplacer(`\`, `\\`, " ", `\ `, "*", `\*`, "?", `\?`)

func githubPatterns(dir string, locations []string) (patterns, error) {
	if strings.ContainsAny(dir, "#[]") {
		return patterns{}, errUnspellable(dir)
	}
	spelled := globPatterns(globEscaper.Replace(dir), locations)
	// GitHub does not read this one, but a mirror on Gitea would.
	spelled.admins = append(spelled.admins, "/.gitea/CODEOWNERS")
	return spelled, nil
}

// ownerSyntax is what GitHub takes. The parser's own refuses e-mail addresses with long endings.
var ownerSyntax = regexp.MustCompile(`^(@[\w.-]+(/[\w.-]+)?|[\w.%+-]+@[\w.-]+)$`)

type globRule struct {
	parser.Rule
	literal bool
}

type globRules []globRule

// parseGitHub skips invalid lines, as GitHub does.
func parseGitHub(file zones.File) (*ruleset, error) {
	if len(file.Data) >= githubMaxSize {
		return nil, errors.New("GitHub ignores a file of 3 MB or more")
	}
	lines, misencoded, err := readLines(file, cutComment)
	if err != nil {
		return nil, err
	}
	var rules globRules
	globBytes := 0
	for _, numbered := range lines {
		line, _, _ := strings.Cut(numbered.text, "#")
		line = strings.TrimSpace(line)
		pattern, owners := cutPattern(line)
		literal := pattern[0] == '/' && !strings.ContainsAny(pattern, `*?\`)
		if !literal {
			globBytes += len(pattern)
		}
		if globBytes > maxGlobBytes {
			return nil, errTooComplex
		}
		// "/" matches nothing, and makes the parser's matcher panic.
		if pattern == "/" || pattern[0] == '!' || strings.ContainsAny(pattern, "[]") || strings.HasSuffix(line, `\`) {
			continue
		}
		parsed, err := parser.ParseFile(strings.NewReader(spell(pattern)+owners), parser.WithOwnerMatchers([]parser.OwnerMatcher{parser.OwnerMatchFunc(matchOwner)}))
		if err == nil && len(parsed) == 1 {
			parsed[0].LineNumber = numbered.number
			rules = append(rules, globRule{Rule: parsed[0], literal: literal})
		}
	}
	return &ruleset{approvals: oneApproval(rules.owners), misencoded: misencoded}, nil
}

// cutPattern cuts a line before its first blank that is not escaped.
func cutPattern(line string) (pattern, rest string) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case ' ', '\t':
			return line[:i], line[i:]
		}
	}
	return line, ""
}

var unparsable = regexp.MustCompile(`[^\w*?./@+\\ -]`)

// spell rewrites, alike in patterns and paths, the characters that GitHub takes and the parser does not.
func spell(text string) string {
	return unparsable.ReplaceAllStringFunc(text, func(char string) string { return fmt.Sprintf("(%x)", char) })
}

func matchOwner(text string) (parser.Owner, error) {
	if !ownerSyntax.MatchString(text) {
		return parser.Owner{}, parser.ErrNoMatch
	}
	return parser.Owner{Value: text}, nil
}

// owners returns those of the last rule that matches the file.
func (rules globRules) owners(file string, work *budget) ([]owner, error) {
	file = spell(file)
	for _, r := range slices.Backward(rules) {
		cost := ruleCost
		if !r.literal {
			cost += len(r.RawPattern()) * len(file)
		}
		if err := work.spend(cost); err != nil {
			return nil, err
		}
		matched, err := r.Match(file)
		if err != nil {
			return nil, err
		}
		if matched {
			var owners []owner
			for _, o := range r.Owners {
				owners = append(owners, owner{name: o.Value, line: r.LineNumber})
			}
			return owners, nil
		}
	}
	return nil, nil
}
