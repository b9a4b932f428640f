package page

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
)

var (
	tag        = regexp.MustCompile(`<[^>]*>`)
	recordRows = regexp.MustCompile(`(?s)<tr id="record-.*?</tr>`)
)

// words returns the text of some markup, with single spaces.
func words(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(markup, " "))), " ")
}

func rowsAt(s report.Status, target string) (rows []string) {
	for _, row := range recordRows.FindAllString(get(s, target).Body.String(), -1) {
		rows = append(rows, words(row))
	}
	return rows
}

func TestSearchMatchesByMeaning(t *testing.T) {
	s := report.Status{
		Teams: []report.Team{{Name: "team-1"}, {Name: "team-10"}},
		Records: []report.Record{
			syncedRecord("team-1", "xn--bcher-kva.example.com", "A", 1, "", "203.0.113.7"),
			syncedRecord("team-10", "mx.example.com", "A", 2, "", "203.0.113.70"),
			syncedRecord("team-10", "six.example.com", "AAAA", 3, "", "2001:db8::1"),
			syncedRecord("team-10", "ten.example.com", "AAAA", 4, "", "2001:db8::10"),
			syncedRecord("team-10", "mail.example.com", "MX", 5, "", "10 mx.xn--mller-kva.example."),
			syncedRecord("team-10", "spf.example.com", "TXT", 6, "", "v=spf1 ip4:203.0.113.7 ip6:2001:DB8:0::1 -all"),
			syncedRecord("team-10", "7.113.0.203.in-addr.arpa", "PTR", 7, "", "host.example.com."),
		},
		Unwanted: []report.Record{{Team: "team-10", Zone: "xn--mller-kva.example", Name: "old.example.com", Type: "A", State: reconcile.SetHeld, Live: setOf("198.51.100.9")}},
	}
	q := func(text string) string { return "q=" + url.QueryEscape(text) }
	for query, want := range map[string]string{
		q("bücher"):                "xn--bcher-kva",
		q("BÜCHER.example.com."):   "xn--bcher-kva",
		q("bu\u0308cher"):          "xn--bcher-kva",
		q("büch"):                  "xn--bcher-kva",
		q("müller.example"):        "mail",
		q("2001:0db8:0:0:0:0:0:1"): "six spf",
		q("[2001:DB8::10]"):        "ten",
		q("203.0.113.7"):           "xn--bcher-kva spf 7",
		q("::ffff:203.0.113.70"):   "mx",
		q("203.0.113.64/26"):       "mx",
		q("203.0.11"):              "",
		q("198.51.100.9"):          "old",
		q("MX"):                    "mail",
		q("mx."):                   "mx mail",
		q("a team-10"):             "old mx",
		q("team-1"):                "xn--bcher-kva",
		"team=team-1":              "xn--bcher-kva",
		"team=team":                "",
		"type=aaaa&q=ten":          "ten",
		"type=A":                   "old xn--bcher-kva mx",
		"zone=m%C3%BCller.example": "old",
		"zone=com":                 "",
		"state=held":               "old",
		"state=synced&type=A":      "xn--bcher-kva mx",
	} {
		var got []string
		for _, row := range rowsAt(s, "/?"+query) {
			label, _, _ := strings.Cut(row, ".")
			got = append(got, label)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestRowsTellLiveFromWanted(t *testing.T) {
	proxied := syncedRecord("a", "p.example.com", "A", 1, "", "192.0.2.1")
	proxied.State, proxied.Reason, proxied.Wanted = reconcile.SetHeld, "why", &report.Set{TTL: 1, AutoTTL: true, Proxied: true, Values: proxied.Values}
	older := syncedRecord("a", "older.example.com", "A", 2, "", "192.0.2.2")
	older.State, older.Live = "", nil
	s := report.Status{
		Records:  []report.Record{proxied, older},
		Unwanted: []report.Record{{Team: "a", Provider: "gandi", Name: "gone.example.com", Type: "A", State: reconcile.SetLingering, Live: setOf("192.0.2.3")}},
		Changes:  []report.Change{{Action: reconcile.Update, Held: true, Before: proxied.Live, After: proxied.Wanted}},
	}
	const want = `p.example.com A held why 192.0.2.1 TTL 300 192.0.2.1 TTL auto, proxied a gandi zones/a.yaml:1
older.example.com A unknown not known 192.0.2.2 TTL 300 a gandi zones/a.yaml:2
gone.example.com A lingering 192.0.2.3 TTL 300 none a gandi`
	if got := strings.Join(rowsAt(s, "/"), "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if text := words(shows(t, s, "/?q=nothing")); !strings.Contains(text, "update held 192.0.2.1 TTL 300 192.0.2.1 TTL auto, proxied") {
		t.Errorf("the held change does not show the proxy:\n%s", text)
	}
}

func TestPageOfAName(t *testing.T) {
	const home = "https://git.example.com/acme/dns"
	s := example()
	s.Freeze = report.StatusFreeze{Until: exampleTime, Reason: "holidays"}
	text := words(shows(t, s, "/?name=WWW.example.com.", home+"/pull/128", home+"/commit/"+exampleCommit, home+"/blob/"+exampleCommit+"/zones/platform.yaml#L6"))
	for _, want := range []string{"merge of #128", "192.0.2.10 TTL 300 → 198.51.100.10", "CDN outage", "min left", "DNS is frozen", "(holidays)"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if strings.Contains(text, "api.shop") || strings.Contains(text, "takeOverFrom") || strings.Contains(text, "approve:") {
		t.Errorf("it shows other names:\n%s", text)
	}
	if body := shows(t, s, "/?name=vpn.example.com", "WAN IP change", "203.0.113.52"); strings.Contains(body, "/pull/") {
		t.Error("a pull request is credited with a change of the WAN IP")
	}
	shows(t, s, "/?name=labs.example.com", "approve: [3f9a1c07d2b4]")
	shows(t, s, "/?name=shop.example.com", "[conflict]")
	shows(t, deadProvider(), "/?name=www.z7.example", "cannot read z7.example at bind")
	shows(t, s, "/?name=b%C3%BCcher.example.com", "xn--bcher-kva.example.com (bücher.example.com)", "No set at this name")
	s.Omitted, s.Applies[0].OmittedChanges = report.Omitted{Records: 1}, 2
	shows(t, s, "/?name=cut.example.com", "may be among those that were cut", "may have had this name")
	if answer := get(s, "/?name=a..b"); answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), "name must be a DNS name") {
		t.Errorf("got %d: %s", answer.Code, answer.Body)
	}
}

func TestLikeProblemsAreOneEntry(t *testing.T) {
	oneZone := deadProvider()
	oneZone.Problems = oneZone.Problems[:1]
	for i := range oneZone.Teams {
		oneZone.Teams[i].Reasons = []string{oneZone.Problems[0].Message}
	}
	for want, s := range map[string]report.Status{"41 more like it; 42 zones; 42 teams": deadProvider(), "It concerns 42 teams": oneZone} {
		body := shows(t, s, "/", want, `<a href="#problems">`)
		if entries, copies := strings.Count(body, `<li id="problem-`), strings.Count(body, "cannot read z0.example"); entries != 1 || copies != 1 {
			t.Errorf("%s: %d entries, and the first message %d times", want, entries, copies)
		}
	}
}

func TestNothingStaleIsGreen(t *testing.T) {
	calm := example()
	calm.Teams, calm.Problems, calm.Changes = calm.Teams[1:2], nil, nil
	shows(t, calm, "/", `class="verdict Ready"`, calm.Readings[1].LastRead.Format("15:04:05"), " min ago", `badge Ready">synced`)

	calm.Readings[1].Stale = true
	if body := shows(t, calm, "/", `class="verdict Pending"`, "1 input stale", `href="#inputs"`); strings.Contains(body, `Ready">synced`) || strings.Contains(body, `Ready">Ready`) {
		t.Error("what a stale provider said is green")
	}
	calm.Readings[1].Stale, calm.Leader = false, ""
	if strings.Contains(shows(t, calm, "/"), `badge Ready`) {
		t.Error("something is green with no leader")
	}
}
