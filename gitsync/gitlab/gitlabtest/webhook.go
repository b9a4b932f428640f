package gitlabtest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// event is a value of the header X-Gitlab-Event.
type event string

const (
	pushHook     event = "Push Hook"
	requestHook  event = "Merge Request Hook"
	pipelineHook event = "Pipeline Hook"
)

// SetWebhook has each later change by a person delivered to url, before the method that made it returns. A secret that starts with
// "whsec_" is a signing token, and signs the deliveries. Any other is sent as it is. A failed delivery is not repeated. An empty url
// ends deliveries.
func (s *Server) SetWebhook(url, secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hookURL, s.hookSecret = url, secret
}

// act does something that a person does, and then tells the webhook.
func (s *Server) act(kind event, do func() error) error {
	s.mu.Lock()
	err := do()
	url, secret := s.hookURL, s.hookSecret
	s.mu.Unlock()
	if err != nil || url == "" {
		return err
	}
	body := fmt.Sprintf(`{"project":{"id":%d,"path_with_namespace":%q}}`, projectID, s.opts.Repository)
	req, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return fmt.Errorf("the webhook's URL: %w", err)
	}
	req.Close = true
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Gitlab-Event", string(kind))
	if err := proveSecret(req.Header, secret, body); err != nil {
		return err
	}
	if resp, err := (&http.Client{Timeout: 10 * time.Second}).Do(req); err == nil {
		resp.Body.Close()
	}
	return nil
}

func proveSecret(header http.Header, secret, body string) error {
	id, sent := rand.Text(), strconv.FormatInt(time.Now().Unix(), 10)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", sent)
	encodedKey, signs := strings.CutPrefix(secret, "whsec_")
	if !signs {
		header.Set("X-Gitlab-Token", secret)
		return nil
	}
	key, err := base64.StdEncoding.DecodeString(encodedKey)
	if err != nil {
		return fmt.Errorf("the signing token: %w", err)
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + sent + "." + body))
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return nil
}
