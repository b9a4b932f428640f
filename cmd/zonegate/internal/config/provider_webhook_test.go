package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/webhook/webhooktest"
	"github.com/zonegate/zonegate/zones/record"
)

func parseWebhook(settings string) (*Config, error) {
	return Parse("c.yaml", []byte("owner: prod\nproviders:\n  hook: {type: webhook, "+settings+"}"))
}

func TestWebhookSettingsReachTheProvider(t *testing.T) {
	server := webhooktest.NewServer(webhooktest.Options{Zones: []string{"example.com"}})
	defer server.Close()
	c, err := parseWebhook(`url: "` + server.URL + `", types: [txt, MX], zones: [example.com], txt: plain`)
	if err != nil {
		t.Fatal(err)
	}
	hook := c.Providers["hook"]
	if types := hook.Limits().Types; !slices.Equal(types, []record.Type{record.MX, record.TXT}) {
		t.Errorf("the types are %v", types)
	}
	if _, err := hook.Read(t.Context(), "example.org"); err == nil {
		t.Error("a zone that is not under zones was read")
	}
	err = hook.Write(t.Context(), "example.com", []provider.Edit{{After: new(record.NewSet("example.com", record.TXT, 300, "a b"))}})
	if lines := server.Lines(); err != nil || !slices.Equal(lines, []string{"example.com 300 TXT a b"}) {
		t.Errorf("the server has %q after the error %v", lines, err)
	}
}

func TestBadWebhookSettingsAreNamed(t *testing.T) {
	const url = `url: "http://127.0.0.1:8888", `
	for settings, want := range map[string]string{
		"types: [A]":            "url",
		url + "types: [ALIAS]":  "providers.hook.types",
		url + "types: []":       "providers.hook.types",
		url + "types: [A, NS]":  "NS needs TXT",
		url + `zones: ["a..b"]`: "providers.hook.zones",
		url + "zones: []":       "providers.hook.zones",
		url + "txt: bare":       "providers.hook.txt",
	} {
		if _, err := parseWebhook(settings); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "c.yaml:3") {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
