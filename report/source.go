package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// maxSources bounds the bytes of the links below one section.
const maxSources = 2000

// Source is where a file can be read on the web.
type Source struct {
	// URL comes from a gitsync.Links, and so is safe in Markdown. It is "" if there is no page.
	URL string
	// Line is the line that the URL leads to, or 0 if it leads to the whole file.
	Line int
}

// Locator finds the source of a position. A nil Locator finds none.
type Locator func(record.Position) Source

// linkSources gives each section that is in sight a line of links to the positions of its entries, in their order. The
// links cannot stand beside the entries, since nothing in a fenced block is a link.
func (p *page) linkSources(locate Locator) {
	for i := range p.sections {
		if s := &p.sections[i]; locate != nil && !s.folded {
			s.sources = sourceLine(s.entries, locate)
		}
	}
}

func sourceLine(entries []entry, locate Locator) string {
	var links []string
	size := 0
	for _, e := range entries {
		if e.at.File == "" {
			continue
		}
		source := locate(e.at)
		label := clip(plain(e.at.File), maxHeader)
		if source.Line > 0 {
			label += ":" + strconv.Itoa(source.Line)
		}
		link := "[" + codeSpan(label) + "](" + source.URL + ")"
		if source.URL == "" || slices.Contains(links, link) {
			continue
		}
		size += len(link)
		if size > maxSources {
			links = append(links, "…")
			break
		}
		links = append(links, link)
	}
	if len(links) == 0 {
		return ""
	}
	return "<sub>Source: " + strings.Join(links, " · ") + "</sub>"
}
