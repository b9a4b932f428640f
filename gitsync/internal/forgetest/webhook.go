package forgetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// delivery is a request that the forge's server made.
type delivery struct {
	header http.Header
	body   []byte
}

// checkWebhook takes one delivery from the server, and gives it to handlers with the right secret and with wrong ones.
func checkWebhook(s *suite) {
	const secret = "the webhook's secret"
	var latest atomic.Pointer[delivery]
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			latest.Store(&delivery{header: r.Header.Clone(), body: body})
		}
	}))
	defer receiver.Close()
	s.SetWebhook(receiver.URL, secret)
	s.open()
	s.await("a delivery", func() bool { return latest.Load() != nil })
	sent := latest.Load()

	unreadable := func(context.Context) (string, error) { return secret, errors.New("no such file") }
	for name, c := range map[string]struct {
		method string
		header http.Header
		secret Secret
		want   int
	}{
		"the server's delivery":     {method: http.MethodPost, header: sent.header, secret: fixed(secret), want: http.StatusAccepted},
		"a GET":                     {method: http.MethodGet, header: sent.header, secret: fixed(secret), want: http.StatusMethodNotAllowed},
		"no proof of the sender":    {method: http.MethodPost, header: http.Header{}, secret: fixed(secret), want: http.StatusUnauthorized},
		"another secret":            {method: http.MethodPost, header: sent.header, secret: fixed(secret + "2"), want: http.StatusUnauthorized},
		"an empty secret":           {method: http.MethodPost, header: sent.header, secret: fixed(""), want: http.StatusServiceUnavailable},
		"a secret that is not read": {method: http.MethodPost, header: sent.header, secret: unreadable, want: http.StatusServiceUnavailable},
	} {
		request, answer := httptest.NewRequest(c.method, "/webhook", bytes.NewReader(sent.body)), httptest.NewRecorder()
		request.Header = c.header
		woken := false
		s.Webhook(c.secret, func() { woken = true }).ServeHTTP(answer, request)
		equal(s, name+": the status", answer.Code, c.want)
		equal(s, name+": whether it wakes the controller", woken, c.want == http.StatusAccepted)
	}
}
