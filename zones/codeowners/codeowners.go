// Package codeowners writes CODEOWNERS lines from the policy, and finds what a CODEOWNERS file leaves unprotected.
//
// Forges differ in where they look for the file and in what its lines mean. A Dialect stands for one forge's rules. To
// add a forge, write its forgeRules in a file of its own, and enter them in dialects.
package codeowners

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
)

// Dialect is the way in which one forge reads CODEOWNERS. The zero value is GitHub.
type Dialect struct{ forge string }

// The dialects.
var (
	GitHub = Dialect{}
	Gitea  = Dialect{forge: "gitea"}
	GitLab = Dialect{forge: "gitlab"}
)

var dialects = map[Dialect]forgeRules{GitHub: github, Gitea: gitea, GitLab: gitlab}

// forgeRules is all that differs between forges.
type forgeRules struct {
	// locations is in the order in which the forge looks. The first file found is the only one used.
	locations []string
	// section, if the forge has sections, is the heading of the one that all generated lines go in.
	section string
	// header is the comment above the generated lines, and caveat, if any, the note that goes with them.
	header, caveat string
	// takesEmail is true if an owner may be an e-mail address, and takesNestedGroups if one may be like "@a/b/c".
	takesEmail, takesNestedGroups bool
	// unowned and empowered go before "changes to" in a warning. The first is for a file with no owner, and the
	// second says what the wrong owner can do.
	unowned, empowered string
	patterns           func(dir string, locations []string) (patterns, error)
	parse              func(zones.File) (*ruleset, error)
}

// Forges lists the names that DialectOf takes.
func Forges() []string {
	var names []string
	for dialect := range dialects {
		names = append(names, dialect.String())
	}
	slices.Sort(names)
	return names
}

// DialectOf returns the dialect of a forge, which is named as in the configuration.
func DialectOf(forge string) (Dialect, error) {
	for dialect := range dialects {
		if dialect.String() == forge {
			return dialect, nil
		}
	}
	names := Forges()
	last := len(names) - 1
	return Dialect{}, fmt.Errorf("use %s or %s", strings.Join(names[:last], ", "), names[last])
}

// String names the forge.
func (d Dialect) String() string { return cmp.Or(d.forge, "github") }

// Locations lists where the forge looks for the file, in its order. It uses only the first that it finds.
func (d Dialect) Locations() []string { return slices.Clone(d.rules().locations) }

func (d Dialect) rules() forgeRules { return dialects[d] }
