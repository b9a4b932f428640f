package gitlab_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gitlab"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

func signingToken(filler string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(filler, 32)))
}

type delivery struct {
	header http.Header
	body   []byte
}

// deliveryWith returns what the server sends to a webhook that has the secret.
func deliveryWith(t *testing.T, secret string) delivery {
	received := make(chan delivery, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		received <- delivery{header: request.Header, body: must(io.ReadAll(request.Body))}
	}))
	defer receiver.Close()
	r := newRig(t, gitlabtest.Options{})
	r.server.SetWebhook(receiver.URL, secret)
	r.pushDirect()
	return <-received
}

func (d delivery) with(name, value string) delivery {
	d.header = d.header.Clone()
	d.header.Set(name, value)
	return d
}

func TestWebhook(t *testing.T) {
	key := signingToken("k")
	signed, plain := deliveryWith(t, key), deliveryWith(t, "hush")
	signature, tooLarge := signed.header.Get("Webhook-Signature"), make([]byte, forgehttp.MaxDelivery+1)
	for name, c := range map[string]struct {
		secret string
		delivery
		want int
	}{
		"a secret token":                  {"hush", plain, http.StatusAccepted},
		"a secret from a file":            {"hush\n", plain, http.StatusAccepted},
		"the start of the secret token":   {"hush", plain.with("X-Gitlab-Token", "hus"), http.StatusUnauthorized},
		"a signature for a secret token":  {"hush", signed, http.StatusUnauthorized},
		"a secret token with a huge body": {"hush", delivery{plain.header, tooLarge}, http.StatusRequestEntityTooLarge},

		"a signature":                  {key, signed, http.StatusAccepted},
		"one of several signatures":    {key, signed.with("Webhook-Signature", "v1,b2xk "+signature), http.StatusAccepted},
		"another signing token":        {signingToken("x"), signed, http.StatusUnauthorized},
		"another body":                 {key, delivery{signed.header, []byte("{}")}, http.StatusUnauthorized},
		"another id":                   {key, signed.with("Webhook-Id", "1"), http.StatusUnauthorized},
		"another time":                 {key, signed.with("Webhook-Timestamp", "1"), http.StatusUnauthorized},
		"the signing token in clear":   {key, plain.with("X-Gitlab-Token", key), http.StatusUnauthorized},
		"a signature with a huge body": {key, delivery{signed.header, tooLarge}, http.StatusRequestEntityTooLarge},
		"a damaged signing token":      {"whsec_!", signed, http.StatusServiceUnavailable},
		"a signing token with no key":  {"whsec_", deliveryWith(t, "whsec_"), http.StatusServiceUnavailable},
	} {
		request, answer := httptest.NewRequest(http.MethodPost, "/webhook", bytes.NewReader(c.body)), httptest.NewRecorder()
		request.Header = c.header
		woken := false
		gitlab.Webhook(fixed(c.secret), func() { woken = true }).ServeHTTP(answer, request)
		equal(t, name+": the status", answer.Code, c.want)
		equal(t, name+": whether it wakes the controller", woken, c.want == http.StatusAccepted)
	}
}

// This is the example of the Standard Webhooks libraries, whose scheme GitLab uses.
func TestWebhookTakesAKnownSignature(t *testing.T) {
	request, answer := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(`{"test": 2432232314}`)), httptest.NewRecorder()
	request.Header.Set("Webhook-Id", "msg_p5jXN8AQM9LWM0D4loKWxJek")
	request.Header.Set("Webhook-Timestamp", "1614265330")
	request.Header.Set("Webhook-Signature", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=")
	gitlab.Webhook(fixed("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"), func() {}).ServeHTTP(answer, request)
	equal(t, "the status", answer.Code, http.StatusAccepted)
}
