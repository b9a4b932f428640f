package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
)

func TestPlanListsAZoneWhileTheSourcesAreAsked(t *testing.T) {
	inStarter(t)
	const token = "s3cret-token"
	gandi := ganditest.NewServer(ganditest.Options{Token: token, Zones: []string{"example.com"}})
	defer gandi.Close()
	// The detector answers only once the provider has been asked.
	detector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for len(gandi.Requests()) == 0 && r.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		fmt.Fprint(w, "203.0.113.1")
	}))
	defer detector.Close()
	putFile(t, "zones/_policy.yaml", strings.Replace(fileText("zones/_policy.yaml"), "[local]", "[gandi]", 1))
	putFile(t, "token", token)
	putFile(t, "c.yaml", fmt.Sprintf("owner: o\nwan: {detectors: %q}\nproviders:\n"+
		"  gandi: {type: gandi, url: %q, token: {file: token}, requestsPerMinute: 600000}", detector.URL, gandi.URL))
	t.Setenv("ZONEGATE_CONFIG", "c.yaml")

	cli(t, 1, "", "plan", "--manifests", "absent.yaml")
	if len(gandi.Requests()) > 0 {
		t.Error("a zone was listed although the manifests cannot be read")
	}
	stdout, _ := cli(t, 0, "", "plan")
	wantText(t, stdout, "203.0.113.1")
}
