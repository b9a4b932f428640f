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

// Refusal is the answer to a delivery that is not accepted. The forge shows it in its log of deliveries.
type Refusal struct {
	Code   int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Deliveries calls wake for each POST that verify accepts. verify returns a *Refusal, or the error of reading the body,
// which is bounded. wake must not block.
func Deliveries(verify func(*http.Request) error, wake func()) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "only POST is allowed", http.StatusMethodNotAllowed)
			return
		}
		bounded := *r
		bounded.Body = http.MaxBytesReader(w, r.Body, MaxDelivery)
		err := verify(&bounded)
		refusal, refused := errors.AsType[*Refusal](err)
		switch {
		case refused:
			http.Error(w, refusal.Reason, refusal.Code)
		case errors.As(err, new(*http.MaxBytesError)):
			http.Error(w, "the body is too large", http.StatusRequestEntityTooLarge)
		case err != nil:
			http.Error(w, "the body cannot be read", http.StatusBadRequest)
		default:
			wake()
			w.WriteHeader(http.StatusAccepted)
		}
	})
}

// WebhookSecret returns the secret as it is, or a *Refusal if there is none. read may be nil.
func WebhookSecret(ctx context.Context, read func(context.Context) (string, error)) (secret string, err error) {
	if read != nil {
		secret, err = read(ctx)
	}
	if err != nil || strings.TrimSpace(secret) == "" {
		return "", &Refusal{Code: http.StatusServiceUnavailable, Reason: "the webhook secret is not set or cannot be read"}
	}
	return secret, nil
}

// Webhook calls wake for each delivery that is signed with the secret, as GitHub and Gitea sign them. An empty secret refuses
// all of them. The payload is neither parsed nor kept. wake must not block.
func Webhook(secret func(context.Context) (string, error), wake func()) http.Handler {
	return Deliveries(func(r *http.Request) error {
		digits, ok := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
		signature, err := hex.DecodeString(digits)
		if !ok || err != nil || len(signature) != sha256.Size {
			return &Refusal{Code: http.StatusUnauthorized, Reason: "X-Hub-Signature-256 is required: give the webhook a secret"}
		}
		key, err := WebhookSecret(r.Context(), secret)
		if err != nil {
			return err
		}
		mac := hmac.New(sha256.New, []byte(key))
		if _, err := io.Copy(mac, r.Body); err != nil {
			return err
		}
		if !hmac.Equal(mac.Sum(nil), signature) {
			return &Refusal{Code: http.StatusUnauthorized, Reason: "the signature does not match"}
		}
		return nil
	}, wake)
}
