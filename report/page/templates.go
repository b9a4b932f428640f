package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html/template"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/idna"

	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

var (
	//go:embed assets/*.html
	markup embed.FS
	//go:embed assets/page.css
	style string
	//go:embed assets/refresh.js
	script string

	// templates are parsed when the page is first shown, as most commands never show it.
	templates = sync.OnceValue(parseTemplates)

	// policy allows the page its own style and script, and requests to its own server. It allows nothing else.
	policy = "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
		"; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(style) },              //nolint:gosec // our own file
		"script":  func() template.JS { return template.JS(script) },               //nolint:gosec // our own file
		"plain":   func(text any) string { return report.Plain(fmt.Sprint(text)) }, // takes each of our string types
		"number":  spell.Number,
		"count":   spell.Count,
		"unicode": unicodeName,
		"clock":   func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
	}).ParseFS(markup, "assets/*.html"))
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// elementID names an element after what it shows, so that a refresh finds it again wherever it has moved.
func elementID(kind string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return kind + "-" + hex.EncodeToString(sum[:6])
}

// unicodeName returns the form that people read of an internationalised name, and "" for any other name.
func unicodeName(name record.Name) string {
	if !strings.Contains(string(name), "xn--") {
		return ""
	}
	decoded, err := idna.Punycode.ToUnicode(string(name))
	if err != nil || decoded == string(name) {
		return ""
	}
	return decoded
}

// span spells a length of time in its largest unit, rounded down.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", max(d, 0)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/day)
}
