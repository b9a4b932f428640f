package github

import (
	"context"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
)

func TestLinksLeadToTheWebHost(t *testing.T) {
	for api, want := range map[string]string{
		"":                               "https://github.com/acme/dns/pull/7",
		"https://api.acme.ghe.com":       "https://acme.ghe.com/acme/dns/pull/7",
		"https://git.example.com/api/v3": "https://git.example.com/acme/dns/pull/7",
		"https://api.example.com/api/v3": "https://api.example.com/acme/dns/pull/7",
	} {
		f, err := New(Options{Repository: "acme/dns", Branch: "main", Owner: "prod", APIURL: api, Token: func(context.Context) (string, error) { return "t", nil }})
		if err != nil {
			t.Fatal(err)
		}
		if got := f.Links().Pull(7); got != want {
			t.Errorf("for the API %q: got %q, want %q", api, got, want)
		}
		f.learnHome(gitsync.Pull{Number: 3, URL: "https://bot:secret@web.example.com/acme/dns/pull/3"})
		f.learnHome(gitsync.Pull{Number: 4, URL: "javascript://x/pull/4"})
		if got := f.Links().Home; got != "https://web.example.com/acme/dns" {
			t.Errorf("after a listing, the home page is %q", got)
		}
	}
}
