package codeowners

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
)

// On Gitea a pattern is a regular expression for the whole path, which has no leading slash. A "!" before it selects
// the paths that do not match. Every matching line counts, and its owners are only asked for a review.
var gitea = forgeRules{
	locations: []string{"CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS"},
	header: "# From \"zonegate codeowners\", for Gitea. Every matching line counts, so let no other line match these files.\n" +
		"# Gitea requests these reviews, but does not require them.\n",
	caveat: "Gitea only requests these reviews, so whoever may merge can still change any team's files. With " +
		"forge.requireReview, Zonegate applies only what the right people approved",
	unowned:   "nobody is asked to review",
	empowered: "would be asked to review",
	patterns:  giteaPatterns,
	parse:     parseGitea,
}

const (
	// giteaMaxSize is how much of the file Gitea reads by default.
	giteaMaxSize = 8 << 20
	// maxProgramSize bounds the compiled expressions together. A short one such as a{1000} can be large.
	maxProgramSize = 1 << 20
)

// Gitea takes one level of backslashes away before it compiles a pattern.
var wordEscaper = strings.NewReplacer(`\`, `\\`, " ", `\ `, "#", `\#`, "!", `\\!`)

func quoteForGitea(text string) string { return wordEscaper.Replace(regexp.QuoteMeta(text)) }

// giteaPatterns has no line for the whole directory, which would ask the admins about every team's change. A file that
// no line covers is no team's, and so declares nothing.
func giteaPatterns(dir string, locations []string) (patterns, error) {
	const yaml = `\\.ya?ml`
	prefix := ""
	if dir != "." {
		prefix = dir + "/"
	}
	admins := []string{quoteForGitea(prefix+policyStem) + yaml}
	for _, location := range locations {
		admins = append(admins, quoteForGitea(location))
	}
	team := func(name string) []string {
		folder := prefix + name + "/"
		inside := ".*"
		// The team "docs" at the repository's root must not get docs/CODEOWNERS.
		if slices.Contains(locations, folder+"CODEOWNERS") {
			inside += yaml
		}
		return []string{quoteForGitea(prefix+name) + yaml, quoteForGitea(folder) + inside}
	}
	return patterns{outside: "!" + quoteForGitea(prefix) + ".*", team: team, admins: admins}, nil
}

type regexpRule struct {
	pattern *regexp.Regexp
	// prefix begins every path that the pattern matches, and size is that of its compiled form.
	prefix  string
	size    int
	negated bool
	owners  []owner
}

type regexpRules []regexpRule

// parseGitea skips invalid lines, as Gitea does.
func parseGitea(file zones.File) (*ruleset, error) {
	if len(file.Data) > giteaMaxSize {
		return nil, errors.New("it has more than the 8 MiB that Gitea reads")
	}
	lines, misencoded, err := readLines(file, cutComment)
	if err != nil {
		return nil, err
	}
	var rules regexpRules
	size := 0
	// Gitea takes a byte order mark for a part of the first pattern.
	for _, l := range withByteOrderMark(file, lines) {
		rule, ok := parseRegexpRule(l)
		if !ok {
			continue
		}
		size += rule.size
		if size > maxProgramSize {
			return nil, errTooComplex
		}
		rules = append(rules, rule)
	}
	return &ruleset{approvals: oneApproval(rules.owners), misencoded: misencoded}, nil
}

// giteaOwner is a user or a team, with or without its "@". An e-mail address names nobody.
var giteaOwner = regexp.MustCompile(`^@?([\w.-]+(/[\w.-]+)?)$`)

func parseRegexpRule(l line) (rule regexpRule, ok bool) {
	words := splitWords(l.text)
	if len(words) < 2 {
		return regexpRule{}, false
	}
	for _, word := range words[1:] {
		if name := giteaOwner.FindStringSubmatch(word); name != nil {
			rule.owners = append(rule.owners, owner{name: "@" + name[1], line: l.number})
		}
	}
	pattern, negated := strings.CutPrefix(words[0], "!")
	// Gitea adds the anchors with no group around the pattern, so a|b matches a path that starts with a or ends in b.
	pattern = "^" + pattern + "$"
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return regexpRule{}, false
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return regexpRule{}, false
	}
	for _, instruction := range program.Inst {
		rule.size += 1 + len(instruction.Rune)/2
	}
	rule.negated, rule.prefix = negated, anchoredPrefix(tree)
	rule.pattern, err = regexp.Compile(pattern)
	return rule, err == nil
}

// anchoredPrefix returns the text that follows the "^" of an expression, if all of its matches begin so.
func anchoredPrefix(tree *syntax.Regexp) string {
	if tree.Op != syntax.OpConcat || len(tree.Sub) < 2 || tree.Sub[0].Op != syntax.OpBeginText {
		return ""
	}
	if next := tree.Sub[1]; next.Op == syntax.OpLiteral && next.Flags&syntax.FoldCase == 0 {
		return string(next.Rune)
	}
	return ""
}

// splitWords cuts a line at its blanks. A backslash is dropped, and makes the next character part of the word.
func splitWords(text string) []string {
	var words []string
	var word strings.Builder
	escaped := false
	for _, char := range strings.ReplaceAll(text, "\t", " ") {
		switch {
		case escaped || char != '\\' && char != ' ':
			word.WriteRune(char)
			escaped = false
		case char == '\\':
			escaped = true
		default:
			words = append(words, word.String())
			word.Reset()
		}
	}
	return slices.DeleteFunc(append(words, word.String()), func(word string) bool { return word == "" })
}

// owners returns those of every rule that selects the file.
func (rules regexpRules) owners(file string, work *budget) ([]owner, error) {
	var owners []owner
	for _, r := range rules {
		mayMatch, cost := strings.HasPrefix(file, r.prefix), ruleCost
		if mayMatch {
			cost += r.size * len(file)
		}
		if mayMatch || r.negated {
			cost += ownerCost * len(r.owners)
		}
		if err := work.spend(cost); err != nil {
			return nil, err
		}
		if matched := mayMatch && r.pattern.MatchString(file); matched != r.negated {
			owners = append(owners, r.owners...)
		}
	}
	return owners, nil
}
