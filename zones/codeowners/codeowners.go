// Package codeowners writes CODEOWNERS lines from the policy, and finds what a CODEOWNERS file leaves
// unprotected. It follows GitHub's rules: the last matching line wins, and any one owner may approve.
package codeowners

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
)

// locations is in the order in which forges look. The first file found is the only one used.
// Package gitsync has the same list.
var locations = []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS"}

const policyStem = "_policy"

var patternEscaper = strings.NewReplacer(`\`, `\\`, " ", `\ `, "*", `\*`, "?", `\?`)

// Generate returns lines that give each team its files and the admins the rest, and notes on what
// the policy lacks. dir is the zones directory from the repository's root, with slashes.
func Generate(policy *zones.Policy, dir string) (text string, notes []string, err error) {
	if strings.ContainsAny(dir, "#[]") || strings.ContainsFunc(dir, func(r rune) bool { return r < ' ' }) {
		return "", nil, fmt.Errorf("CODEOWNERS cannot spell the directory %q; rename it", dir)
	}
	prefix := "/"
	if dir != "." {
		prefix += patternEscaper.Replace(dir) + "/"
	}
	blocks := []string{"# From \"zonegate codeowners\". The last matching line wins, so keep these at the end of the file.\n" +
		"# Require review from code owners on the branch, so that only a team can speak for its names.\n"}
	// A line with no owner would take away the owners that earlier lines give.
	give := func(owners []string, patterns ...string) {
		if len(owners) > 0 {
			end := " " + strings.Join(owners, " ") + "\n"
			blocks = append(blocks, strings.Join(patterns, end)+end)
		}
	}

	fallback := "its files fall to the admins"
	if len(policy.Admins) == 0 {
		fallback = "its files get no owner"
		notes = append(notes, "the policy names no admins, so the policy and CODEOWNERS get no owner")
	}
	if dir == "." {
		give(policy.Admins, "*")
	} else {
		give(policy.Admins, prefix)
	}
	// Sorted, the folder of a team "a.yaml" comes after the file of the team "a", whose line matches it too.
	for _, team := range slices.Sorted(maps.Keys(policy.Teams)) {
		owners := policy.Teams[team].Reviewers
		if len(owners) == 0 {
			owners = policy.Admins
			notes = append(notes, team+" has no reviewers, so "+fallback)
		}
		give(owners, prefix+team+".yaml", prefix+team+".yml", prefix+team+"/")
	}
	last := []string{prefix + policyStem + ".yaml", prefix + policyStem + ".yml"}
	for _, location := range locations {
		last = append(last, "/"+location)
	}
	give(policy.Admins, last...)
	return strings.Join(blocks, "\n"), notes, nil
}

// teamOf returns the team that a file speaks for, or "" for the policy and CODEOWNERS. It reports
// false for a file that speaks for nobody.
func teamOf(policy *zones.Policy, file string) (string, bool) {
	stem, _, nested := strings.Cut(strings.TrimPrefix(file, path.Dir(policy.Path)+"/"), "/")
	if !nested {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	if slices.Contains(locations, file) || stem == policyStem && !nested {
		return "", true
	}
	_, known := policy.Teams[stem]
	return stem, known
}
