package codeowners

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
)

const policyStem = "_policy"

// patterns is how a forge spells the paths that get owners. Lines are written in the order of the fields.
type patterns struct {
	// outside covers all that is outside the zones directory.
	outside string
	// directory covers all of the zones directory. It is empty if later lines could not override it.
	directory []string
	team      func(name string) []string
	// admins covers the policy and CODEOWNERS.
	admins []string
}

// globPatterns spells the paths for a forge that takes globs, and lets the last matching line win. dir is already escaped.
func globPatterns(dir string, locations []string) patterns {
	prefix, directory := "/", "*"
	if dir != "." {
		prefix += dir + "/"
		directory = prefix
	}
	admins := []string{prefix + policyStem + ".yaml", prefix + policyStem + ".yml"}
	for _, location := range locations {
		admins = append(admins, "/"+location)
	}
	return patterns{
		outside:   "*",
		directory: []string{directory},
		team: func(name string) []string {
			return []string{prefix + name + ".yaml", prefix + name + ".yml", prefix + name + "/"}
		},
		admins: admins,
	}
}

func errUnspellable(dir string) error {
	return fmt.Errorf("CODEOWNERS cannot spell the directory %q; rename it", dir)
}

// Generate is GitHub.Generate.
func Generate(policy *zones.Policy, dir string) (text string, notes []string, err error) {
	return GitHub.Generate(policy, dir)
}

// Generate returns lines that give each team its files and the admins the policy, and notes on what the policy or the
// forge lacks. dir is the zones directory from the repository's root, with slashes.
func (d Dialect) Generate(policy *zones.Policy, dir string) (text string, notes []string, err error) {
	g := generator{forge: d.rules()}
	err = g.write(policy, dir)
	return g.text(), g.notes, err
}

// GenerateWhole is Generate for a new repository: the admins also get all that is outside dir, which must not be ".".
func (d Dialect) GenerateWhole(policy *zones.Policy, dir string) (text string, notes []string, err error) {
	g := generator{forge: d.rules(), whole: true}
	err = g.write(policy, dir)
	return g.text(), g.notes, err
}

type generator struct {
	forge         forgeRules
	whole         bool
	blocks, notes []string
}

func (g *generator) text() string { return strings.Join(g.blocks, "\n") }

func (g *generator) write(policy *zones.Policy, dir string) error {
	if strings.ContainsFunc(dir, func(r rune) bool { return r < ' ' }) {
		return errUnspellable(dir)
	}
	spelled, err := g.forge.patterns(dir, g.forge.locations)
	if err != nil {
		return err
	}
	admins, fallback := g.usable(policy.Admins), "its files fall to the admins"
	if len(admins) == 0 {
		fallback = "its files get no owner"
		g.notes = append(g.notes, "the policy names no admins, so the policy and CODEOWNERS get no owner")
	}
	if g.forge.section != "" {
		g.blocks = append(g.blocks, g.forge.section)
	}
	if g.whole {
		g.give(admins, spelled.outside)
	}
	g.blocks = append(g.blocks, g.forge.header)
	g.give(admins, spelled.directory...)
	// Sorted, the folder of a team "a.yaml" comes after the file of the team "a", whose glob matches it too.
	for _, team := range slices.Sorted(maps.Keys(policy.Teams)) {
		owners := g.usable(policy.Teams[team].Reviewers)
		if len(owners) == 0 {
			owners = admins
			g.notes = append(g.notes, team+" has no reviewers, so "+fallback)
		}
		g.give(owners, spelled.team(team)...)
	}
	g.give(admins, spelled.admins...)
	if g.forge.caveat != "" {
		g.notes = append(g.notes, g.forge.caveat)
	}
	return nil
}

// usable leaves out the owners that the forge would ignore, and notes each.
func (g *generator) usable(owners []string) []string {
	var kept []string
	for _, name := range owners {
		switch {
		case !g.forge.takesEmail && !strings.HasPrefix(name, "@"):
			g.notes = append(g.notes, name+` is left out: this forge takes only "@user" and "@org/team"`)
		case !g.forge.takesNestedGroups && strings.Count(name, "/") > 1:
			g.notes = append(g.notes, name+` is left out: this forge has no nested groups, so name a team as "@org/team"`)
		default:
			kept = append(kept, name)
		}
	}
	return kept
}

// give writes nothing for no owners, as such a line would take away the owners that earlier lines give.
func (g *generator) give(owners []string, patterns ...string) {
	if len(owners) > 0 && len(patterns) > 0 {
		end := " " + strings.Join(owners, " ") + "\n"
		g.blocks = append(g.blocks, strings.Join(patterns, end)+end)
	}
}
