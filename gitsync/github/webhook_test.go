package github

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

func TestWebhookChecksTheBody(t *testing.T) {
	sign := func(secret, body string) string {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		return fmt.Sprintf("sha256=%x", mac.Sum(nil))
	}
	huge := strings.Repeat("x", forgehttp.MaxDelivery+1)
	for name, c := range map[string]struct {
		secret, body, signature string
		want                    int
	}{
		"signed":       {"s", "not even JSON", sign("s", "not even JSON"), 202},
		"changed body": {"s", "[]", sign("s", "{}"), 401},
		"empty secret": {"", "{}", sign("", "{}"), 503},
		"too large":    {"s", huge, sign("s", huge), 413},
	} {
		woken, w := false, httptest.NewRecorder()
		r := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(c.body))
		r.Header.Set("X-Hub-Signature-256", c.signature)
		Webhook(fixed(c.secret), func() { woken = true }).ServeHTTP(w, r)
		equal(t, name, w.Code, c.want)
		equal(t, name+" wakes", woken, c.want == http.StatusAccepted)
	}
}

func TestStandInDeliversWebhooks(t *testing.T) {
	s, _, _ := start(t, githubtest.Options{})
	var wakes atomic.Int32
	s.SetWebhook(serve(t, Webhook(fixed("s"), func() { wakes.Add(1) }).ServeHTTP), "s")
	must(s.Push(1, file("more")))
	check(t, s.ClosePull(1))
	equal(t, "wakes", wakes.Load(), 2)
}
