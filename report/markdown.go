package report

import (
	"io"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

// maxComment leaves room for the result within a forge's limit.
const maxComment = 60_000

// Markdown writes a whole summary in the manner of the comment.
func Markdown(w io.Writer, stage Stage, s reconcile.Summary) error {
	errs, warnings := bySeverity(s.Problems)
	v := summaryVerdict(stage, reconcile.Summary{Changes: joinProviders(s.Changes), Problems: s.Problems, Teams: s.Teams})
	p := page{head: headline("Zonegate", v)}
	p.add(problemSection("❌ Errors", "", rankError, errs))
	p.add(warningSections(warnings)...)
	p.add(changeSections("Changes", stage, s.Changes)...)
	p.add(heldSections(s.Teams, s.Changes)...)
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
	errs, unapproved := apartFromApprovals(errs)
	var commits []string
	for _, commit := range r.Unreviewed {
		commits = append(commits, commit.Hash.Short()+" "+commit.Subject)
	}
	p := page{head: headline(name, reviewVerdict(r)) + lead(r), foot: footer(r) + "\n\n" + digestReview(r).String()}
	p.add(policySections(r)...)
	p.add(listSection("❌ Merge conflicts", "Merge or rebase onto the base branch and resolve these files. The plan follows on the next push.", "file", r.Conflicts))
	p.add(problemSection("❌ Errors", "", rankError, errs))
	p.add(problemSection("❌ Needs approval", "", rankError, unapproved))
	p.add(problemSection("⚠️ Zones that could not be read", "**Their changes, deletions included, are missing from this plan.** A merge would still apply them.", rankNotice, r.Unread))
	p.add(warningSections(warnings)...)
	p.add(changeSections("Changes", Planned, r.Changes)...)
	p.add(heldSections(r.Held, slices.Concat(r.Changes, r.Along, r.Pending))...)
	p.add(listSection("⚠️ Comes along from direct pushes", "These commits were pushed with no pull request. **This merge puts them in force too.**", "commit", commits).foldAfter(linesInSight))
	p.add(alongSections(r)...)
	p.add(foldedSections("Already pending: ", ", with or without this pull request", Planned, r.Pending)...)
	p.add(existingSection(r.Existing))
	p.linkSources(r.Locate)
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
	case len(r.Changes)+len(r.Along)+len(r.Unread) == 0 && !record.HasErrors(r.Problems) && !slices.ContainsFunc(r.Problems, isWithheldByPin):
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

// policySections lists the policy's changes. If they come summed up, the whole list is folded below the summary.
func policySections(r Review) []section {
	const title = "🔑 Policy changes"
	if len(r.PolicySummary) == 0 {
		return []section{listSection(title, "", "policy change", r.Policy)}
	}
	return []section{
		listSection(title, "", "policy change", r.PolicySummary),
		background(listSection("All "+spell.Count(len(r.Policy), "policy change"), "", "policy change", r.Policy)),
	}
}

func alongSections(r Review) []section {
	var v verdict
	v.sayChanges(Planned, joinProviders(r.Along))
	sections := changeSections("", Planned, r.Along)
	sections[0].intro = "The direct pushes bring: " + v.String() + "."
	if r.bringsUnapprovedMerge() {
		sections[0].title = "⚠️ Comes along from earlier unapproved changes"
		sections[0].intro = "They bring: " + v.String() + "."
	}
	return sections
}

func heldSections(teams []reconcile.TeamStatus, changes []reconcile.Change) []section {
	if len(teams) == 0 {
		return nil
	}
	s := section{title: "✋ Held until approved", language: "yaml", noun: "team"}
	for _, a := range approvals(heldOnce(teams, changes), changes) {
		s.entries = append(s.entries, entry{header: "# " + a.why, text: "# " + a.where + "\n" + a.line, rank: rankApproval, counts: entryCounts{items: 1}})
	}
	inSight, more := s.foldAfter(linesInSight)
	return []section{inSight, more}
}

func listSection(title, intro, noun string, items []string) section {
	s := section{title: title, intro: intro, language: "text", noun: noun}
	for _, item := range items {
		s.entries = append(s.entries, entry{text: bullet(item), rank: rankNotice, counts: entryCounts{items: 1}})
	}
	return s
}

// background folds a section away and makes it the first to be cut.
func background(s section) section {
	s.folded = true
	for i, e := range s.entries {
		s.entries[i].rank = rankBackground
		if e.rank.isGrave() {
			s.entries[i].rank = rankGraveBackground
		}
	}
	return s
}

// bullet makes a list item of users' text. It wraps at spaces, because a fenced block does not.
func bullet(text string) string {
	var lines []string
	for text = plain(text); len(text) > lineWidth; {
		at := strings.LastIndexByte(text[:lineWidth+1], ' ')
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
