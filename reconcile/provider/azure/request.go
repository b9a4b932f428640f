package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zoneFull httpapi.Code = "MaximumNumberOfRecordSetsReached"
	// operationPending is a code of our own. Azure says "Conflict" both for a set that is busy and for one that can
	// never be written, and only its message tells them apart.
	operationPending httpapi.Code = "operation pending"
)

// once sends one request, for use within Retry.
func (p *Provider) once(ctx context.Context, zone record.Name, operation operation, request httpapi.Request) error {
	if err := p.pace.wait(ctx, zone, operation); err != nil {
		return err
	}
	query := url.Values{"api-version": {p.service.version}}
	maps.Copy(query, request.Query)
	request.Query = query
	err := p.api.Once(ctx, request)
	switch {
	case httpapi.HasCode(err, operationPending):
		return httpapi.AsTransient(err)
	case httpapi.HasCode(err, zoneFull) && operation == createSet:
		return httpapi.WithKind(err, provider.ErrZoneFull)
	}
	return err
}

// get sends a GET, with retries.
func get[T any](ctx context.Context, p *Provider, zone record.Name, operation operation, request httpapi.Request) (answer T, err error) {
	request.Method, request.Into = http.MethodGet, &answer
	err = p.api.Retry(ctx, func() error {
		answer = *new(T) // JSON is decoded over whatever a failed attempt left
		return p.once(ctx, zone, operation, request)
	})
	return answer, err
}

// apiError is the body of an error answer. The Resource Manager wraps its own in Wrapped, and the DNS service does not.
type apiError struct {
	Code    httpapi.Code `json:"code"`
	Message string       `json:"message"`
	Details []apiError   `json:"details"`
	Wrapped *apiError    `json:"error"`
}

func explain(body []byte) httpapi.Explanation {
	var answer apiError
	if json.Unmarshal(body, &answer) != nil {
		return httpapi.Explanation{}
	}
	if answer.Wrapped != nil {
		answer = *answer.Wrapped
	}
	explanation := httpapi.Explanation{Message: answer.Message}
	if answer.Code != "" {
		explanation.Message = fmt.Sprintf("[%s] %s", answer.Code, answer.Message)
		explanation.Codes = append(explanation.Codes, answer.Code)
	}
	for _, detail := range answer.Details {
		explanation.Codes = append(explanation.Codes, detail.Code)
	}
	if strings.HasPrefix(answer.Message, "Another operation is pending") {
		explanation.Codes = append(explanation.Codes, operationPending)
	}
	return explanation
}
