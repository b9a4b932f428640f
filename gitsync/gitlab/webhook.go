package gitlab

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// signingPrefix starts a signing token. The key follows, in base64.
const signingPrefix = "whsec_"

var errWrongSecret = errors.New("the secret token or the signature does not match")

// Webhook calls wake for each delivery that proves the secret. If the secret is a signing token, which starts with "whsec_", the
// delivery must be signed with it. Any other secret is a secret token, which the delivery must carry in X-Gitlab-Token. An empty
// secret refuses all deliveries. The payload is neither parsed nor kept. wake must not block.
func Webhook(secret func(context.Context) (string, error), wake func()) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "only POST is allowed", http.StatusMethodNotAllowed)
			return
		}
		if r.Header.Get("X-Gitlab-Token") == "" && r.Header.Get("Webhook-Signature") == "" {
			http.Error(w, "X-Gitlab-Token or webhook-signature is required: give the webhook a secret token or a signing token", http.StatusUnauthorized)
			return
		}
		verify, ok := readVerifier(r.Context(), secret)
		if !ok {
			http.Error(w, "the webhook secret is not set, cannot be read, or is a damaged signing token", http.StatusServiceUnavailable)
			return
		}
		err := verify(r.Header, http.MaxBytesReader(w, r.Body, forgehttp.MaxDelivery))
		switch {
		case errors.Is(err, errWrongSecret):
			http.Error(w, err.Error(), http.StatusUnauthorized)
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

// verifier returns errWrongSecret for a delivery that does not prove the secret, or the error of reading its body.
type verifier func(header http.Header, body io.Reader) error

// readVerifier returns false if there is no usable secret.
func readVerifier(ctx context.Context, read func(context.Context) (string, error)) (_ verifier, ok bool) {
	if read == nil {
		return nil, false
	}
	secret, err := read(ctx)
	secret = strings.TrimSpace(secret)
	if err != nil || secret == "" {
		return nil, false
	}
	encodedKey, signs := strings.CutPrefix(secret, signingPrefix)
	if !signs {
		return verifyToken(secret), true
	}
	key, err := base64.StdEncoding.DecodeString(encodedKey)
	return verifySignature(key), err == nil && len(key) > 0
}

func verifyToken(secret string) verifier {
	return func(header http.Header, body io.Reader) error {
		// Digests are compared, so that the time taken does not give away the secret's length.
		want, got := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(header.Get("X-Gitlab-Token")))
		if !hmac.Equal(want[:], got[:]) {
			return errWrongSecret
		}
		// A connection that is closed with the body unread can look like a failure, and GitLab disables a webhook after four.
		_, err := io.Copy(io.Discard, body)
		return err
	}
}

// verifySignature does not judge the timestamp. A replayed delivery only causes one more poll, while a wrong clock would have
// GitLab disable the webhook.
func verifySignature(key []byte) verifier {
	return func(header http.Header, body io.Reader) error {
		mac := hmac.New(sha256.New, key)
		prefix := header.Get("Webhook-Id") + "." + header.Get("Webhook-Timestamp") + "."
		if _, err := io.Copy(mac, io.MultiReader(strings.NewReader(prefix), body)); err != nil {
			return err
		}
		want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
		matches := func(signature string) bool { return hmac.Equal([]byte(signature), []byte(want)) }
		if !slices.ContainsFunc(strings.Fields(header.Get("Webhook-Signature")), matches) {
			return errWrongSecret
		}
		return nil
	}
}
