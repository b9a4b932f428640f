package gitlab

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// signingPrefix starts a signing token. The key follows, in base64.
const signingPrefix = "whsec_"

var errWrongSecret = &forgehttp.Refusal{Code: http.StatusUnauthorized, Reason: "the secret token or the signature does not match"}

// Webhook calls wake for each delivery that proves the secret. If the secret is a signing token, which starts with "whsec_", the
// delivery must be signed with it. Any other secret is a secret token, which the delivery must carry in X-Gitlab-Token. An empty
// secret refuses all deliveries. The payload is neither parsed nor kept. wake must not block.
func Webhook(secret func(context.Context) (string, error), wake func()) http.Handler {
	return forgehttp.Deliveries(func(r *http.Request) error {
		if r.Header.Get("X-Gitlab-Token") == "" && r.Header.Get("Webhook-Signature") == "" {
			const reason = "X-Gitlab-Token or webhook-signature is required: give the webhook a secret token or a signing token"
			return &forgehttp.Refusal{Code: http.StatusUnauthorized, Reason: reason}
		}
		token, err := forgehttp.WebhookSecret(r.Context(), secret)
		if err != nil {
			return err
		}
		token = strings.TrimSpace(token)
		if encodedKey, signs := strings.CutPrefix(token, signingPrefix); signs {
			return verifySignature(r, encodedKey)
		}
		return verifyToken(r, token)
	}, wake)
}

func verifyToken(r *http.Request, token string) error {
	// Digests are compared, so that the time taken does not give away the secret's length.
	want, got := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(r.Header.Get("X-Gitlab-Token")))
	if !hmac.Equal(want[:], got[:]) {
		return errWrongSecret
	}
	// A connection that is closed with the body unread can look like a failure, and GitLab disables a webhook after four.
	_, err := io.Copy(io.Discard, r.Body)
	return err
}

// verifySignature does not judge the timestamp. A replayed delivery only causes one more poll, while a wrong clock would have
// GitLab disable the webhook.
func verifySignature(r *http.Request, encodedKey string) error {
	key, err := base64.StdEncoding.DecodeString(encodedKey)
	if err != nil || len(key) == 0 {
		return &forgehttp.Refusal{Code: http.StatusServiceUnavailable, Reason: "the webhook secret is a damaged signing token"}
	}
	mac := hmac.New(sha256.New, key)
	prefix := r.Header.Get("Webhook-Id") + "." + r.Header.Get("Webhook-Timestamp") + "."
	if _, err := io.Copy(mac, io.MultiReader(strings.NewReader(prefix), r.Body)); err != nil {
		return err
	}
	want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	matches := func(signature string) bool { return hmac.Equal([]byte(signature), []byte(want)) }
	if !slices.ContainsFunc(strings.Fields(r.Header.Get("Webhook-Signature")), matches) {
		return errWrongSecret
	}
	return nil
}
