package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// maxComment leaves room for the result within a forge's limit.
const maxComment = 60_000

// Markdown writes a whole summary in the manner of the comment.
func Markdown(w io.Writer, stage Stage, s reconcile.Summary) error {
	errs, warnings := bySeverity(s.Problems)
	p := page{head: headline("Zonegate", summaryVerdict(stage, s)), sections: []section{
		problemSection("❌ Errors", "", rankError, errs),
		problemSection("⚠️ Warnings", "", rankWarning, warnings),
		changeSection("Changes", stage, s.Changes),
		heldSection(s.Teams, s.Changes),
	}}
	_, err := io.WriteString(w, p.render(unlimited))
	return err
}

// Comment returns the plan comment of a pull request, cut to at most 60,000 bytes. It ends in a hidden
// digest of the plan, which WithResult reads.
func Comment(r Review) string {
	name := "Zonegate"
	if r.Owner != "" {
		name += " " + code(r.Owner)
	}
	errs, warnings := bySeverity(r.Problems)
	var commits []string
	for _, commit := range r.Unreviewed {
		commits = append(commits, commit.Hash.Short()+" "+commit.Subject)
	}
	p := page{head: headline(name, reviewVerdict(r)) + lead(r), foot: footer(r) + "\n\n" + digestReview(r).String(), sections: []section{
		listSection("🔑 Policy changes", "", "policy change", r.Policy),
		listSection("❌ Merge conflicts", "Merge or rebase onto the base branch and resolve these files. The plan follows on the next push.", "file", r.Conflicts),
		problemSection("❌ Errors", "", rankError, errs),
		problemSection("⚠️ Zones that could not be read", "**Their changes, deletions included, are missing from this plan.** A merge would still apply them.", rankNotice, r.Unread),
		problemSection("⚠️ Warnings", "", rankWarning, warnings),
		changeSection("Changes", Planned, r.Changes),
		heldSection(r.Held, r.Changes, r.Along, r.Pending),
		listSection("⚠️ Comes along from direct pushes", "These commits were pushed with no pull request. **This merge puts them in force too.**", "commit", commits),
		alongSection(r.Along),
		background(changeSection("Already pending: "+count(len(r.Pending), "change")+", with or without this pull request", Planned, r.Pending)),
		background(problemSection("Already there: "+count(len(r.Existing), "problem")+", with or without this pull request", "", rankBackground, r.Existing)),
	}}
	return p.render(maxComment)
}

// headline keeps the heading to one line. The clauses that do not fit follow below it.
func headline(name string, v verdict) string {
	const width = 60
	n := len(v.parts)
	for n > 1 && len(strings.Join(v.parts[:n], "; ")) > width {
		n--
	}
	text := "### " + v.mood.icon() + " " + name + ": " + strings.Join(v.parts[:n], "; ")
	if n < len(v.parts) {
		text += "\n\n**" + strings.Join(v.parts[n:], "** · **") + "**"
	}
	return text
}

// lead explains a plan that is empty or has no live data.
func lead(r Review) string {
	switch {
	case len(r.Conflicts) > 0:
		return ""
	case r.Offline:
		return "\n\nThis pull request is from a fork, so files were compared with files. Live values, provider limits and holds are not shown."
	case len(r.Changes)+len(r.Along)+len(r.Unread) == 0 && !record.HasErrors(r.Problems):
		return "\n\nThis pull request changes no DNS record."
	}
	return ""
}

func footer(r Review) string {
	commit := "This pull request"
	if r.Head != "" {
		commit = "Commit " + code(r.Head.Short())
	}
	if len(r.Conflicts) > 0 {
		return "<sub>" + commit + " cannot be merged onto the base branch.</sub>"
	}
	if slices.ContainsFunc(r.Problems, func(p record.Problem) bool { return p.Code == record.CodeTooLarge }) {
		return "<sub>" + commit + " was not planned.</sub>"
	}
	return "<sub>" + commit + " was planned as merged onto the base branch. Nothing is applied before the merge.</sub>"
}

func changeSection(title string, stage Stage, changes []reconcile.Change) section {
	s := section{title: title, language: "diff", noun: "change"}
	for g := range groups(stage, changes) {
		header := "@@ " + g.title() + " @@"
		for _, c := range g.changes {
			e := entry{header: header, text: strings.Join(g.lines(c), "\n"), rank: rankChange}
			if c.Action == reconcile.Delete {
				e.rank = rankDeletion
			} else if c.Outcome == reconcile.Failed {
				e.rank = rankError
			}
			s.entries = append(s.entries, e)
		}
	}
	return s
}

func alongSection(changes []reconcile.Change) section {
	var v verdict
	v.sayChanges(Planned, changes)
	s := changeSection("", Planned, changes)
	s.intro = "The direct pushes bring: " + v.String() + "."
	return s
}

func heldSection(teams []reconcile.TeamStatus, changes ...[]reconcile.Change) section {
	s := section{title: "✋ Held until approved", language: "yaml", noun: "team"}
	for _, a := range approvals(teams, changes...) {
		s.entries = append(s.entries, entry{header: "# " + a.why, text: "# " + a.where + "\n" + a.line, rank: rankApproval})
	}
	return s
}

func problemSection(title, intro string, r rank, problems []record.Problem) section {
	s := section{title: title, intro: intro, language: "text", noun: "problem"}
	if r != rankNotice { // each zone that could not be read is named
		problems = foldAlike(problems)
	}
	for _, p := range problems {
		text := fmt.Sprintf("%s [%s]", p.Message, p.Code)
		if r == rankBackground { // errors and warnings share the section
			text = string(p.Severity) + ": " + text
		}
		if p.File != "" {
			text = p.Position.String() + ": " + text
		}
		next := entry{text: bullet(text), rank: r}
		if p.Code == record.CodeApprovalUnmatched && r == rankWarning {
			next.rank = rankNotice // the warnings of hundreds of held zones must not crowd it out
		}
		s.entries = append(s.entries, next)
	}
	return s
}

func listSection(title, intro, noun string, items []string) section {
	s := section{title: title, intro: intro, language: "text", noun: noun}
	for _, item := range items {
		s.entries = append(s.entries, entry{text: bullet(item), rank: rankNotice})
	}
	return s
}

// background folds a section away and makes it the first to be cut.
func background(s section) section {
	s.folded = true
	for i := range s.entries {
		s.entries[i].rank = rankBackground
	}
	return s
}

// bullet makes a list item of users' text. It wraps at spaces, because a fenced block does not.
func bullet(text string) string {
	const width = 96
	var lines []string
	for text = plain(text); len(text) > width; {
		at := strings.LastIndexByte(text[:width+1], ' ')
		if at <= 0 {
			at = strings.IndexByte(text[1:], ' ') + 1
			if at == 0 {
				break
			}
		}
		lines, text = append(lines, text[:at]), text[at+1:]
	}
	return "• " + strings.Join(append(lines, text), "\n  ")
}
