package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

func eventfulStatus() Status {
	s := eventful()
	held := slices.DeleteFunc(s.Changes, func(c reconcile.Change) bool { return c.Hold == "" })
	return Status{
		Owner: "prod", Leader: "zonegate-0", Commit: "0123456789abcdef", Teams: Teams(s.Teams), Problems: s.Problems,
		Changes: Changes(held), Records: []Record{{Name: "unlisted.example.com"}},
		Applies: []Apply{{Time: time.Unix(1e9, 0), Zone: "example.com", Provider: "gandi", Commit: "0123456789abcdef", Pull: 7, Teams: []string{"team-a"}, Updated: 2, Drift: 1}},
	}
}

func TestStatusText(t *testing.T) {
	golden(t, "status.txt", StatusText(eventfulStatus(), math.MaxInt))
	contains(t, StatusText(Status{Omitted: Omitted{Teams: 2, Records: 9}}, 1000), "Degraded: No leader; no commit in force", "It lacks 2 teams.")
}

func TestStatusTextSaysWhyNoCommitIsInForce(t *testing.T) {
	contains(t, StatusText(Status{Leader: "zonegate-0"}, 1000), "none in force, because no merged zone files have been seen yet\n")

	withProblems := eventfulStatus()
	withProblems.Commit = ""
	contains(t, StatusText(withProblems, math.MaxInt), "Commit:  none in force\n")
}

func TestStatusTextFitsEveryLimit(t *testing.T) {
	s := eventfulStatus()
	s.Owner = strings.Repeat("é", 40)
	whole := StatusText(s, math.MaxInt)
	for limit := -1; limit <= len(whole); limit++ {
		text := StatusText(s, limit)
		said := strings.Contains(text, "Not shown") || strings.Contains(text, "(cut)") || strings.Contains(text, "...\n") || text == ""
		if len(text) > max(limit, 0) || !utf8.ValidString(text) || said == (text == whole) {
			t.Fatalf("limit %d, %d bytes:\n%s", limit, len(text), text)
		}
	}
}

func TestStatusTextKeepsTheGravest(t *testing.T) {
	var s Status
	for i := range 5000 {
		s.Teams = append(s.Teams, Team{Name: fmt.Sprint("calm-", i), Health: reconcile.Ready})
		s.Problems = append(s.Problems, record.Errorf(record.CodeInvalid, record.Position{File: "a.yaml", Line: i + 1}, "bad"))
	}
	s.Problems[1].Message = strings.Repeat("long ", 100_000)
	s.Teams = append(s.Teams, Team{Name: "broken", Health: reconcile.Degraded}, Team{Name: "waiting", Health: reconcile.Pending, PlanID: "abc123", Held: 4})
	text := StatusText(s, 20_000)
	contains(t, text, "5,000 errors", "\nbroken ", "a.yaml:1:", "a.yaml:2:", "a.yaml:200:", "approve: [abc123]", "Not shown for lack of room: 4,9")
	if len(text) > 20_000 || len(text) < 19_000 || text != StatusText(s, 20_000) {
		t.Errorf("%d bytes, or not the same twice", len(text))
	}
}

func TestStatusTextEscapes(t *testing.T) {
	const x = "a\x1b[2J\u202e\r\nforged\xff"
	s := Status{
		Owner: x, Leader: x, Commit: x,
		Teams:    []Team{{Name: x, Health: x, Strategy: x, PlanID: x, ApproveIn: x, Reasons: []string{x}}},
		Problems: []record.Problem{{Severity: x, Code: x, Message: x, Team: x, Object: x, Position: record.Position{File: x}}},
		Changes:  []Change{{Team: x, Action: x, Name: x, Type: x, Provider: x, After: &Set{Values: []string{x}}}},
		Applies:  []Apply{{Zone: x, Provider: x, Commit: x, Teams: []string{x}}},
	}
	for _, text := range []string{StatusText(s, math.MaxInt), StatusMarkdown(s)} {
		if strings.ContainsAny(text, "\x1b\u202e\r") || strings.Contains(text, "\nforged") || !utf8.ValidString(text) {
			t.Errorf("not escaped: %q", text)
		}
	}
}
