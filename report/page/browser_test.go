package page

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/page/browsertest"
	"github.com/zonegate/zonegate/zones/record"
)

var screenshots = flag.String("screenshots", "", "write a picture of each page to this `folder`; example-desktop.png is docs/status.png")

// site serves a status that the test can replace, behind a path prefix. It answers 502 while there is none.
type site struct {
	url    string
	status atomic.Pointer[report.Status]
}

func serve(t *testing.T, status report.Status) *site {
	s := &site{}
	s.status.Store(&status)
	server := httptest.NewServer(http.StripPrefix("/dns", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current := s.status.Load()
		if current == nil {
			http.Error(w, "no backend", http.StatusBadGateway)
			return
		}
		Handler(func(context.Context) report.Status { return *current }, nil).ServeHTTP(w, r)
	})))
	t.Cleanup(server.Close)
	s.url = server.URL + "/dns/"
	return s
}

// longWords has the longest unbroken text that each field can have.
func longWords() report.Status {
	s := example()
	label := strings.Repeat("w", 63)
	name, key := record.Name(label+"."+label+".example.com"), "v=DKIM1;p="+strings.Repeat("M", 700)
	row := syncedRecord(label, name, "OPENPGPKEY", 1, "service/"+label+"/"+label, key)
	row.Zone, row.Provider, row.Reason, row.Wanted = name, label, key, setOf(key)
	change := report.Change{Team: label, Provider: label, Action: reconcile.Update, Name: name, Type: "TXT", Held: true, Before: setOf(key), After: setOf(key)}
	s.Owner, s.Leader = label, label
	s.Records, s.Changes, s.Applies[0].Changes = append(s.Records, row), append(s.Changes, change), []report.Change{change}
	s.Teams[0].Name, s.Problems[0].Message, s.Pins[0].Reason, s.Readings[1].Name = label, key, key, label
	return s
}

func TestInABrowser(t *testing.T) {
	b := browsertest.Start(t)
	want := func(what, expression, want string) {
		t.Helper()
		if got := b.Eval(expression); got != want {
			t.Errorf("%s: %s is %q, want %q", what, expression, got, want)
		}
	}

	for _, screen := range []browsertest.Screen{browsertest.Phone, browsertest.Desktop} {
		b.Resize(screen)
		for name, url := range map[string]string{
			"example": serve(t, example()).url,
			"name":    serve(t, example()).url + "?name=www.example.com",
			"long":    serve(t, longWords()).url,
			"outage":  serve(t, deadProvider()).url,
		} {
			b.Open(url)
			b.WantNoSidewaysScroll()
			want("the policy allows the style", `getComputedStyle(verdict).borderLeftWidth`, "5px")
			if name == "example" || name == "outage" {
				want("the problems end on the first screen", `problems.getBoundingClientRect().bottom < innerHeight`, "true")
			}
			if *screenshots != "" {
				if err := os.WriteFile(filepath.Join(*screenshots, name+"-"+screen.Name+".png"), b.Screenshot(), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
	}

	// A refresh keeps the reader's place, although a new problem above moves everything down.
	status := deadProvider()
	outage := serve(t, status)
	b.Open(outage.url + "?type=A")
	b.Click("#problems summary")
	b.Eval(`document.querySelector("[name=team]").value = "team-7"`)
	b.Type("[name=q]", "half a wor")
	b.Eval(`(window.row = document.querySelectorAll("#records tr")[50], row.scrollIntoView(), scrollBy(0, -20))`)
	const rowTop = `Math.round(row.getBoundingClientRect().top)`
	top := b.Eval(rowTop)
	changed := deadProvider()
	changed.Problems = append(example().Problems, changed.Problems...)
	changed.Records = append(example().Records[2:4], changed.Records...)
	outage.status.Store(&changed)
	b.Until("#problems", "takeOverFrom", "cannot read z41.example")
	want("scroll", rowTop, top)
	want("typed text and filters", `[...new FormData(search).values()]`, "half a wor,team-7,A,,")
	want("focus", `document.activeElement.name`, "q")
	want("new choices", `search.team.querySelector("[value=labs]") !== null`, "true")
	want("no outside requests", fmt.Sprintf(`performance.getEntriesByType("resource").every(r => r.name.startsWith(%q))`, outage.url), "true")
	want("the policy refuses other scripts", `(document.head.append(Object.assign(document.createElement("script"), {text: "window.ran = 1"})), window.ran)`, "undefined")

	// A page that cannot be refreshed says so, and is no longer green.
	const colour = `getComputedStyle(document.querySelector("#inputs .Ready")).color`
	green := b.Eval(colour)
	outage.status.Store(nil)
	b.Until("#offline", "out of date")
	if b.Eval(colour) == green {
		t.Error("it is still green")
	}
	outage.status.Store(&status)
	b.Until("#verdict", "42 errors")
	want("back again", `offline.hidden + " " + `+colour, "true "+green)

	b.DisableScripts()
	b.Resize(browsertest.Phone)
	b.Open(outage.url)
	b.Click(`#teams a[href^="?team=team-1#"]`)
	b.Until("#records .pages", "1–3 of 3 found among 126")
	b.Type("[name=q]", "mail\r")
	b.Until("#records .pages", "1–1 of 1 found")
	b.Click(`#records .key a`)
	b.Until("#records h2", "mail.z1.example")
}
