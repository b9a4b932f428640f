package oauthapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"golang.org/x/oauth2"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

// fetch asks the token service once. It follows no redirect, which could take the key to another host.
func (l Login) fetch(ctx context.Context, key string) (*oauth2.Token, error) {
	source, err := l.Source(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
		Timeout:       tokenTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}), key)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", provider.ErrAuth, err)
	}
	token, err := source.Token()
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, l.refusal(answer)
	}
	switch {
	case err != nil:
		return nil, httpapi.Transient("no access token: %s", Masked(err))
	case token.AccessToken == "":
		return nil, httpapi.Transient("the token service's answer holds no access token")
	}
	return token, nil
}

var errorCode = regexp.MustCompile(`^[a-z_]{1,30}$`)

// refusal reports the status and the codes alone: the rest of the answer may repeat the request.
func (l Login) refusal(answer *oauth2.RetrieveError) error {
	status := answer.Response.StatusCode
	text := fmt.Sprintf("the token service answered HTTP %d", status)
	var body struct {
		Error string `json:"error"`
		// Numbers are Microsoft's, and tell a wrong secret from an expired one.
		Numbers []int `json:"error_codes"`
	}
	if json.Unmarshal(answer.Body, &body) == nil && errorCode.MatchString(body.Error) {
		code := body.Error
		if len(body.Numbers) > 0 {
			code += fmt.Sprintf(", code %d", body.Numbers[0])
		}
		text += " (" + code + ")"
	}
	if status/100 != 4 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return httpapi.Transient("%s", text)
	}
	return fmt.Errorf("%w: %s; %s", provider.ErrAuth, text, l.Advice)
}

var secretLike = regexp.MustCompile(`ya29\.[\w.-]+|[\w+=-]{32,}`)

// Masked gives a library's error without whatever looks like a token or a part of a key.
func Masked(err error) string { return secretLike.ReplaceAllString(err.Error(), "[redacted]") }
