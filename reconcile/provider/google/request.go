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

// once sends one request, for use within Retry.
func (p *Provider) once(ctx context.Context, request httpapi.Request) error {
	err := p.api.Once(ctx, request)
	switch status := httpapi.Status(err); {
	case status == http.StatusForbidden && httpapi.HasCode(err, rateLimitExceeded, userRateLimitExceeded):
		return httpapi.AsTransient(err)
	case status == http.StatusForbidden && httpapi.HasCode(err, quotaExceeded):
		if request.Method == http.MethodGet {
			return httpapi.WithKind(err, provider.ErrUnavailable)
		}
		return httpapi.WithKind(err, provider.ErrRefused)
	default:
		return err
	}
}

// get sends a GET, with retries. If known is true, the resource is known to exist, so a 404 is retried too:
// Cloud DNS gives one now and then just after a change.
func get[T any](ctx context.Context, p *Provider, request httpapi.Request, known bool) (answer T, err error) {
	err = p.api.Retry(ctx, func() error {
		answer = *new(T) // JSON is decoded over whatever a failed attempt left
		request.Method, request.Into = http.MethodGet, &answer
		err := p.once(ctx, request)
		if known && httpapi.Status(err) == http.StatusNotFound {
			return httpapi.AsTransient(err)
		}
		return err
	})
	return answer, err
}

// The reasons that Cloud DNS gives for an error. One HTTP status stands for several of them.
const (
	rateLimitExceeded     httpapi.Code = "rateLimitExceeded"
	userRateLimitExceeded httpapi.Code = "userRateLimitExceeded"
	quotaExceeded         httpapi.Code = "quotaExceeded"
	alreadyExists         httpapi.Code = "alreadyExists"
)

// aboutDeletion is a code of our own, for an error that concerns one of a change's deletions. Cloud DNS gives
// the same reason for a missing record set as for a missing zone, and only its message tells them apart.
const aboutDeletion httpapi.Code = "change.deletions"

func explain(body []byte) httpapi.Explanation {
	var answer struct {
		Error struct {
			Message string
			Errors  []struct{ Reason httpapi.Code }
		}
	}
	err := json.Unmarshal(body, &answer)
	explanation := httpapi.Explanation{Message: answer.Error.Message}
	if err == nil && len(answer.Error.Errors) > 0 {
		reason := answer.Error.Errors[0].Reason
		explanation.Message = fmt.Sprintf("[%s] %s", reason, answer.Error.Message)
		explanation.Codes = append(explanation.Codes, reason)
	}
	if strings.Contains(answer.Error.Message, "change.deletions") {
		explanation.Codes = append(explanation.Codes, aboutDeletion)
	}
	return explanation
}
