package githubtest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// SetWebhook has each later change to a pull request or the branch delivered to url, before the
// method that made it returns. As on GitHub, a delivery is signed only if there is a secret, and a
// failed one is not repeated. An empty url ends deliveries.
func (s *Server) SetWebhook(url, secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hookURL, s.hookSecret = url, secret
}

// act does something that a person does, and then tells the webhook.
func (s *Server) act(event, action string, do func() error) error {
	s.mu.Lock()
	err := do()
	url, secret := s.hookURL, s.hookSecret
	s.mu.Unlock()
	if err != nil || url == "" {
		return err
	}
	body := fmt.Sprintf(`{"action":%q,"repository":{"full_name":%q}}`, action, s.opts.Repository)
	req, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return fmt.Errorf("the webhook's URL: %w", err)
	}
	req.Close = true
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-GitHub-Event", event)
	req.Header.Set("X-GitHub-Delivery", rand.Text())
	if secret != "" {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(body))
		req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	if resp, err := (&http.Client{Timeout: 10 * time.Second}).Do(req); err == nil {
		resp.Body.Close()
	}
	return nil
}
