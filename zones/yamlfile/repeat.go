package yamlfile

import (
	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
)

// Repeat counts a node that is about to be read once more as text that an alias adds. It returns false once the file is
// over that limit, which it reports the first time.
func (d *Doc) Repeat(node *yaml.Node) bool {
	if d.aliased > maxAliased {
		return false
	}
	d.aliased += weightOf(node)
	if d.aliased > maxAliased {
		d.Errorf(node, "templates and aliases expand the file past the alias limit of %d MiB; split it", maxAliased>>20)
	}
	return d.aliased <= maxAliased
}

// weightOf follows aliases. That ends, because a file with a cycle or a bomb of them is refused when it is parsed.
func weightOf(node *yaml.Node) int {
	node = resolve(node)
	weight := nodeWeight + len(node.Value)
	for _, child := range node.Content {
		weight += weightOf(child)
	}
	return weight
}

// Aside runs a step, and returns its problems instead of keeping them. Report adds those that are to be shown.
func (d *Doc) Aside(step func()) []record.Problem {
	problems, errors := d.problems, d.errors
	d.problems, d.errors = nil, 0
	step()
	found := d.problems
	d.problems, d.errors = problems, errors
	return found
}

// Report adds an error that the caller has built.
func (d *Doc) Report(problem record.Problem) { d.add(problem) }
