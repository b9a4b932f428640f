package google

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

type tokenKey struct{}

// tokenFromContext hands the client the token that once fetched. Were it fetched here, an outage of
// the token service would count as a refused credential.
func tokenFromContext(ctx context.Context) (string, error) {
	token, _ := ctx.Value(tokenKey{}).(string)
	return token, nil
}

// once sends one request, for use within Retry.
func (p *Provider) once(ctx context.Context, request httpapi.Request) error {
	for renewed := false; ; renewed = true {
		token, err := p.tokens.get(ctx)
		if err != nil {
			return err
		}
		_, err = p.api.Once(context.WithValue(ctx, tokenKey{}, token), request)
		switch status := httpapi.Status(err); {
		case status == http.StatusUnauthorized && !renewed:
			p.tokens.last.Store(nil) // a token can be revoked before it expires
		case status == http.StatusForbidden && (hasReason(err, "rateLimitExceeded") || hasReason(err, "userRateLimitExceeded")):
			return httpapi.Transient("%s", cause(err))
		case status == http.StatusForbidden && hasReason(err, "quotaExceeded"):
			if request.Method == http.MethodGet {
				return fmt.Errorf("%w: %s", provider.ErrUnavailable, cause(err))
			}
			return fmt.Errorf("%w: %s", provider.ErrRefused, cause(err))
		default:
			return err
		}
	}
}

// get retries a GET. With known, the thing was just seen, so a 404 is retried too: Cloud DNS gives one
// now and then just after a change.
func get[T any](ctx context.Context, p *Provider, request httpapi.Request, known bool) (answer T, err error) {
	err = p.api.Retry(ctx, func() error {
		answer = *new(T) // JSON is decoded over whatever a failed attempt left
		request.Method, request.Into = http.MethodGet, &answer
		err := p.once(ctx, request)
		if known && httpapi.Status(err) == http.StatusNotFound {
			return httpapi.Transient("%s", cause(err))
		}
		return err
	})
	return answer, err
}

// explain puts the reason first, in brackets, since one status stands for several.
func explain(body []byte) string {
	var answer struct {
		Error struct {
			Message string
			Errors  []struct{ Reason string }
		}
	}
	if json.Unmarshal(body, &answer) != nil || len(answer.Error.Errors) == 0 {
		return answer.Error.Message
	}
	return "[" + answer.Error.Errors[0].Reason + "] " + answer.Error.Message
}

func hasReason(err error, reason string) bool {
	_, message, _ := strings.Cut(cause(err), ": ")
	return strings.HasPrefix(message, "["+reason+"]")
}

// cause is the text of a client's error without its kind, so that it can be given another.
func cause(err error) string {
	_, text, _ := strings.Cut(err.Error(), ": ")
	return text
}
