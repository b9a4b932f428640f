package page

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // for the template and its style
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
)

const (
	// maxRows bounds each list but the records, which are paged.
	maxRows  = 500
	pageSize = 100
	// maxTerms bounds the work of one search.
	maxTerms = 16
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },              //nolint:gosec // our own file
		"plain":  func(text any) string { return report.Plain(fmt.Sprint(text)) }, // takes each of our string types
		"number": number,
	}).Parse(markup))

	styleSum = sha256.Sum256([]byte(style))
	policy   = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleSum[:]) +
		"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// view is what the template shows. Its Status has lists that are cut to maxRows, and one page of records.
type view struct {
	report.Status
	Health  reconcile.Health
	Verdict string
	// Approvals are the teams that have a line to paste.
	Approvals []report.Team
	// Unlisted is what the page leaves to /raw.
	Unlisted report.Omitted

	Query string
	// Total records were searched, and of the Matches those from First to Last are shown.
	Total, Matches, First, Last int
	// Previous and Next are page numbers; 0 if there is none.
	Previous, Next int
}

func newView(s report.Status, query string, page int) view {
	v := view{Status: s, Query: strings.TrimSpace(query), Total: len(s.Records)}
	v.Health, v.Verdict = s.Verdict()

	gravity := map[reconcile.Health]int{reconcile.Degraded: 2, reconcile.Pending: 1}
	teams := slices.SortedStableFunc(slices.Values(s.Teams), func(a, b report.Team) int { return cmp.Compare(gravity[b.Health], gravity[a.Health]) })
	v.Teams, v.Unlisted.Teams = firstRows(teams)
	v.Problems, v.Unlisted.Problems = firstRows(s.Problems)
	v.Changes, v.Unlisted.Changes = firstRows(s.Changes)
	for _, t := range v.Teams {
		if t.PlanID != "" {
			v.Approvals = append(v.Approvals, t)
		}
	}

	found := search(s.Records, v.Query)
	pages := max(1, (len(found)+pageSize-1)/pageSize)
	page = min(max(page, 1), pages)
	v.Matches, v.First, v.Last = len(found), (page-1)*pageSize+1, min(page*pageSize, len(found))
	v.Previous = page - 1
	if page < pages {
		v.Next = page + 1
	}
	v.Records = nil
	for _, i := range found[v.First-1 : v.Last] {
		v.Records = append(v.Records, s.Records[i])
	}
	return v
}

func firstRows[Row any](rows []Row) (first []Row, rest int) {
	n := min(len(rows), maxRows)
	return rows[:n], len(rows) - n
}

// search returns the indexes of the records in which every word of the query occurs, in any case.
func search(records []report.Record, query string) []int {
	terms := strings.Fields(strings.ToLower(query))
	terms = terms[:min(len(terms), maxTerms)]
	var found []int
	for i := range records {
		if !slices.ContainsFunc(terms, func(term string) bool { return !mentions(&records[i], term) }) {
			found = append(found, i)
		}
	}
	return found
}

func mentions(r *report.Record, term string) bool {
	matches := func(text string) bool { return strings.Contains(strings.ToLower(text), term) }
	// The name may be given with its last dot.
	if name, dotted := strings.CutSuffix(term, "."); dotted && strings.HasSuffix(string(r.Name), name) {
		return true
	}
	return matches(string(r.Name)) || strings.EqualFold(string(r.Type), term) || matches(r.Team) || matches(r.Provider) ||
		matches(r.Source) || matches(r.From) || slices.ContainsFunc(r.Values, matches)
}

// number spells a count with thousands separators.
func number(n int) string {
	text := strconv.Itoa(n)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}
