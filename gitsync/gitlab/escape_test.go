package gitlab_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
)

// fragments are commands, all that decides whether GitLab sees one, and all that the client's escaping is made of.
var fragments = []string{
	"/merge", "/approve", "/close", "/CLOSE", "/label ~bug", "/", "merge", "text",
	"\n", "\n", "\n", "\n\n", "\r", "\r\n", " ", "\t", "\v", "\f", "\u0085", "\u2028",
	"```", "\n```\n", "````", "~~~", "`", ">>>", "> ", "<details>", "</details>", "<!--", "-->", "\\",
	"\u2060", "\u2061", "\u2062",
}

func randomText(random *rand.Rand) string {
	var text strings.Builder
	for range 1 + random.IntN(24) {
		text.WriteString(fragments[random.IntN(len(fragments))])
	}
	return text.String()
}

// postAsItIs posts a note with no client in between.
func (r *rig) postAsItIs(number int, body string) {
	address := fmt.Sprintf("%s/projects/%s/merge_requests/%d/notes", r.server.URL, url.PathEscape(project), number)
	request := must(http.NewRequestWithContext(r.Context(), http.MethodPost, address, bytes.NewReader(must(json.Marshal(map[string]string{"body": body})))))
	request.Header.Set("Authorization", "Bearer "+gitlabtest.DefaultToken)
	answer, err := http.DefaultClient.Do(request)
	r.ok(err)
	r.ok(answer.Body.Close())
}

// Each text is also posted as it is to another server, to show that the texts would do harm.
func TestNoTextRunsAsAQuickAction(t *testing.T) {
	const seed, texts = 1, 1000
	random := rand.New(rand.NewPCG(seed, seed))
	r, unprotected := newRig(t, gitlabtest.Options{}), newRig(t, gitlabtest.Options{})
	number := r.open()
	unprotected.open()
	for i := range texts {
		text := randomText(random)
		unprotected.postAsItIs(number, text)
		if i%5 == 0 {
			text = strings.Replace(text, " ", "\x00", 1) // which GitLab would refuse
		}
		r.ok(r.forge.SetComment(t.Context(), number, text))
		if actions := r.server.QuickActions(); len(actions) > 0 {
			t.Fatalf("text %d, %q, ran %v", i, text, actions)
		}
		if got := must(r.forge.Comment(t.Context(), number)); got != text {
			t.Fatalf("text %d, %q, is read back as %q", i, text, got)
		}
		if random.IntN(2) == 0 { // so that half are new notes, and half are edits
			r.server.DeleteComment(r.server.Comments(number)[0].ID)
		}
	}
	if ran := len(unprotected.server.QuickActions()); ran < texts/20 {
		t.Errorf("the texts have only %d commands, which proves little", ran)
	}
	equal(t, "open merge requests", len(must(r.forge.OpenPulls(t.Context()))), 1)
	equal(t, "open merge requests without the escaping", len(must(unprotected.forge.OpenPulls(t.Context()))), 0)
}

// Every later version must read these notes.
func TestTheStoredFormOfANote(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	r.ok(r.forge.SetComment(t.Context(), number, "/merge\n  /close a/b\r\n\x00\u2060/"))
	const stored = "<!-- zonegate:prod -->\n\u2060/merge\n  \u2060/close a/b\u2060\u2061\n\u2060\u2062\u2060\u2060/\n<!-- /zonegate -->"
	equal(t, "the note", r.server.Comments(number)[0].Body, stored)
}
