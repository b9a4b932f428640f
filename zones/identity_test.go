package zones_test

import (
	"slices"
	"testing"

	"github.com/zonegate/zonegate/zones/lint"
	"github.com/zonegate/zonegate/zones/record"
)

// onlyProblem returns the one problem that loading and linting find in team-a's file.
func onlyProblem(t *testing.T, text string) record.Problem {
	t.Helper()
	estate := load(nil, "_policy.yaml", policy, "team-a.yaml", text)
	problems := append(estate.Problems(), lint.Check(estate, func(string) bool { return false }).Warnings(nil, nil)...)
	problems = slices.DeleteFunc(problems, func(p record.Problem) bool { return p.File != "zones/team-a.yaml" })
	if len(problems) != 1 {
		t.Fatalf("got %v, want one problem in\n%s", problems, text)
	}
	return problems[0]
}

func TestAProblemThatMovesKeepsItsIdentity(t *testing.T) {
	const a = "{name: a, type: A, value: 192.0.2.1}"
	seen := map[record.Problem]bool{}
	for _, text := range []string{
		file(a, a),
		file(a, "{name: a, from: service/team-a/shop}"),
		file(a, "{name: a, type: CNAME, value: example.net}"),
		file("{name: a, type: TXT, value: x, value: y}"),
		file("{name: x.a, type: NS, value: ns.example.net}", "{name: y.x.a, type: TXT, value: x}"),
		file("{name: a, type: MX, value: 10 x.a.example.com}", "{name: x.a, type: CNAME, value: example.net}"),
	} {
		before, after := onlyProblem(t, text), onlyProblem(t, "# one\n# two\n"+text)
		if before.Message == after.Message {
			t.Errorf("%v mentions no line", before)
		}
		if before.Identity() != after.Identity() {
			t.Errorf("these should be one problem:\n%v\n%v", before, after)
		}
		if seen[before.Identity()] {
			t.Errorf("%v has the identity of another problem", before)
		}
		seen[before.Identity()] = true
	}
}

func TestTextThatLooksLikeALineCountsInTheIdentity(t *testing.T) {
	first := onlyProblem(t, file("{name: a, type: A, value: line 1}"))
	second := onlyProblem(t, file("{name: a, type: A, value: line 2}"))
	if first.Identity() == second.Identity() {
		t.Errorf("these should be two problems:\n%v\n%v", first, second)
	}
}
