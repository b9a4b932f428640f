package forgehttp

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"
)

// MaxDelivery is the size above which GitHub sends no event.
const MaxDelivery = 25 << 20

// Webhook calls wake for each delivery that is signed with the secret. An empty secret refuses all
// of them. The payload is neither parsed nor kept. wake must not block.
func Webhook(secret func(context.Context) (string, error), wake func()) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "only POST is allowed", http.StatusMethodNotAllowed)
			return
		}
		digits, ok := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
		signature, err := hex.DecodeString(digits)
		if !ok || err != nil || len(signature) != sha256.Size {
			http.Error(w, "X-Hub-Signature-256 is required: give the webhook a secret", http.StatusUnauthorized)
			return
		}
		var key string
		if secret != nil {
			key, err = secret(r.Context())
		}
		if err != nil || strings.TrimSpace(key) == "" {
			http.Error(w, "the webhook secret is not set or cannot be read", http.StatusServiceUnavailable)
			return
		}
		mac := hmac.New(sha256.New, []byte(key))
		_, err = io.Copy(mac, http.MaxBytesReader(w, r.Body, MaxDelivery))
		switch {
		case errors.As(err, new(*http.MaxBytesError)):
			http.Error(w, "the body is too large", http.StatusRequestEntityTooLarge)
		case err != nil:
			http.Error(w, "the body cannot be read", http.StatusBadRequest)
		case !hmac.Equal(mac.Sum(nil), signature):
			http.Error(w, "the signature does not match", http.StatusUnauthorized)
		default:
			wake()
			w.WriteHeader(http.StatusAccepted)
		}
	})
}
