package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// The JSON field names in this file are a public contract: add to them, never rename them.

// History is what has happened to one name. Its lists are newest first.
type History struct {
	Name record.Name `json:"name"`
	// Commits are those that changed its declaration. Shallow is true if the clone lacks older ones.
	Commits []HistoryEntry `json:"history"`
	Shallow bool           `json:"shallow"`
	// Applies are the controller's journal at the name. It is nil if no controller was asked.
	Applies []Apply `json:"applies,omitzero"`
	// Notes say what the lists may lack.
	Notes []string `json:"notes"`
}

// HistoryEntry is one commit that changed a name's declaration.
type HistoryEntry struct {
	Commit gitsync.Hash `json:"commit"`
	// Time is when it was committed.
	Time    time.Time `json:"time"`
	Author  string    `json:"author"`
	Email   string    `json:"email"`
	Subject string    `json:"subject"`
	// Pull is 0 if no pull request is known to have brought it.
	Pull int `json:"pull,omitempty"`
	// PullRef is the forge's name for it, such as "#12" or "!12".
	PullRef string        `json:"pullRef,omitempty"`
	PullURL string        `json:"pullUrl,omitempty"`
	Before  []Declaration `json:"before"`
	After   []Declaration `json:"after"`
}

// Declaration is one record of a team's file. If it has From, it has no values, and perhaps no type.
type Declaration struct {
	Type record.Type `json:"type,omitempty"`
	Set
	From      string   `json:"from,omitempty"`
	Providers []string `json:"providers,omitempty"`
	Team      string   `json:"team"`
	// Source is its file and line.
	Source string `json:"source"`
}

// NewDeclaration describes a record.
func NewDeclaration(rec *zones.Record) Declaration {
	declared := Declaration{
		Type: rec.Type, Set: *newJSONSet(&rec.Set), Providers: slices.Sorted(slices.Values(rec.Providers)), Team: rec.Team, Source: rec.At.String(),
	}
	if rec.From != nil {
		declared.From = rec.From.String()
	}
	return declared
}

func (d Declaration) text() string {
	set := d.recordSet(d.Type)
	content := strings.Join(values(set), ", ")
	if d.From != "" {
		content = "from " + d.From
	}
	remarks := set.Serving()
	if len(d.Providers) > 0 {
		remarks += ", only at " + strings.Join(d.Providers, ", ")
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s  (%s)", d.Type, content, remarks))
}

// AddJournal adds what a controller has applied at the name, and notes what its journal lacks.
func (h *History) AddJournal(status Status) {
	h.Applies = AppliesAt(status.Applies, h.Name)
	cut := 0
	for _, apply := range status.Applies {
		if apply.OmittedChanges > 0 && h.Name.Within(apply.Zone) {
			cut++
		}
	}
	if cut > 0 {
		h.Notes = append(h.Notes, fmt.Sprintf("the journal lists only some of the changes of %s to this zone; the controller's log has them all", spell.Count(cut, "large write")))
	}
	if dropped := status.DroppedApplies + status.Omitted.Applies; dropped > 0 {
		h.Notes = append(h.Notes, fmt.Sprintf("the journal has dropped %s to make room; the controller's log has them all", spell.Count(dropped, "older write")))
	}
}

// HistoryJSON writes a history as one object.
func HistoryJSON(w io.Writer, h History) error {
	h.Commits, h.Notes = append([]HistoryEntry{}, h.Commits...), append([]string{}, h.Notes...)
	return writeJSON(w, h)
}

// historyItem is a commit or an apply, in words that are not escaped yet.
type historyItem struct {
	time       time.Time
	title, url string
	lines      []string
}

// historySection is the commits or the journal. empty is what it says if it has no items.
type historySection struct {
	heading, empty string
	items          []historyItem
}

func (h *History) sections() []historySection {
	commits := historySection{heading: "In Git", empty: "No commit changes a record of this name. A discovered name has none."}
	for _, entry := range h.Commits {
		title := fmt.Sprintf("%s  %s  %s", entry.Commit.Short(), entry.Author, entry.Subject)
		if pull := "(" + pullReference(entry.Pull, entry.PullRef) + ")"; entry.Pull != 0 && !strings.Contains(entry.Subject, pull) {
			title += " " + pull
		}
		lines := append(onlyIn(entry.Before, entry.After, "- "), onlyIn(entry.After, entry.Before, "+ ")...)
		commits.items = append(commits.items, historyItem{time: entry.Time, title: title, url: entry.PullURL, lines: lines})
	}
	if h.Applies == nil {
		return []historySection{commits}
	}
	journal := historySection{heading: "Applied by the controller", empty: "Its journal has no change at this name."}
	for _, apply := range h.Applies {
		item := historyItem{time: apply.Time, title: cmp.Or(apply.Why(), "cause unknown") + ", at " + apply.Provider, url: apply.PullURL}
		for _, change := range apply.Changes {
			item.lines = append(item.lines, change.Transition())
		}
		journal.items = append(journal.items, item)
	}
	return []historySection{commits, journal}
}

// onlyIn returns a line for each of the declarations that the others lack.
func onlyIn(declarations, others []Declaration, sign string) (lines []string) {
	for _, declared := range declarations {
		if !slices.ContainsFunc(others, func(other Declaration) bool { return other.text() == declared.text() }) {
			lines = append(lines, sign+declared.text()+"  "+declared.Source)
		}
	}
	return lines
}

func (i historyItem) when() string { return i.time.UTC().Format("2006-01-02 15:04:05 UTC") }

// HistoryText writes a history for a terminal.
func HistoryText(w io.Writer, h History) error {
	var b strings.Builder
	b.WriteString(plain(string(h.Name)) + "\n")
	for _, section := range h.sections() {
		b.WriteString("\n" + section.heading + "\n")
		if len(section.items) == 0 {
			b.WriteString("  " + section.empty + "\n")
		}
		for _, item := range section.items {
			fmt.Fprintf(&b, "  %s  %s\n", item.when(), plain(item.title))
			if item.url != "" {
				b.WriteString("    " + plain(item.url) + "\n")
			}
			for _, line := range item.lines {
				b.WriteString("    " + plain(line) + "\n")
			}
		}
	}
	for _, note := range h.Notes {
		b.WriteString("\nNote: " + plain(note) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// HistoryMarkdown writes a history as lists.
func HistoryMarkdown(w io.Writer, h History) error {
	var b strings.Builder
	b.WriteString("### Zonegate: history of " + code(string(h.Name)) + "\n")
	for _, section := range h.sections() {
		b.WriteString("\n#### " + section.heading + "\n\n")
		if len(section.items) == 0 {
			b.WriteString(section.empty + "\n")
		}
		for _, item := range section.items {
			fmt.Fprintf(&b, "- %s %s", item.when(), code(item.title))
			if isPlainLink(item.url) {
				fmt.Fprintf(&b, " [pull request](<%s>)", item.url)
			}
			b.WriteString("\n")
			for _, line := range item.lines {
				b.WriteString("  - " + code(line) + "\n")
			}
		}
	}
	for _, note := range h.Notes {
		b.WriteString("\nNote: " + code(note) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// isPlainLink reports whether a URL leads to a web page, and has nothing that could end a Markdown link.
func isPlainLink(url string) bool {
	isWeb := strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
	return isWeb && plain(url) == url && !strings.ContainsAny(url, `<>\ `)
}
