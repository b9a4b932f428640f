package forgehttp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

// RESTOptions says where an API is, and how to reach it.
type RESTOptions struct {
	// Forge names the service in errors, such as "Gitea". UsualPath is how its API's URL ends, such as "/api/v1".
	Forge, UsualPath string
	// Base is the API's URL, as BaseURL returns it.
	Base *url.URL
	// Token is called for every request.
	Token func(context.Context) (string, error)
	// Transport defaults to http.DefaultTransport.
	Transport http.RoundTripper
}

// REST is a client of an API that speaks JSON and takes a bearer token. It never repeats a request. It is safe for
// concurrent use.
type REST struct {
	options RESTOptions
	client  *http.Client
	// accounts remembers the account id of the latest token.
	accounts *lru.Cache[string, int64]
}

// NewREST makes no request.
func NewREST(o RESTOptions) *REST {
	if o.Transport == nil {
		o.Transport = http.DefaultTransport
	}
	api := &REST{options: o, accounts: lru.New[string, int64](1)}
	api.client = Client(o.Base, api.token, o.Transport)
	return api
}

func (api *REST) token(ctx context.Context) (string, error) {
	return ReadToken(ctx, api.options.Forge, api.options.Token)
}

// URL is the API's URL, which ends in a slash.
func (api *REST) URL() string { return api.options.Base.String() }

// Call makes one request for a path below the API's URL. The path is already escaped. Call sends body as JSON unless that
// is nil, and decodes the answer unless into is nil. It returns the answer's header, or a *StatusError for one outside 2xx.
func (api *REST) Call(ctx context.Context, method, path string, body, into any) (header http.Header, err error) {
	var encoded []byte
	if body != nil {
		encoded, err = json.Marshal(body)
		if err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, api.URL()+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "zonegate")
	resp, err := api.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := Buffer(resp)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 != 2 {
		return nil, &StatusError{Code: resp.StatusCode, Message: forgetext.Description(refusalMessage(answer))}
	}
	if into != nil {
		if err := json.Unmarshal(answer, into); err != nil {
			return nil, fmt.Errorf("the answer is not the expected JSON (does the API URL end in %s?): %w", api.options.UsualPath, err)
		}
	}
	return resp.Header, nil
}

// Get is Call for a read whose header does not matter.
func (api *REST) Get(ctx context.Context, path string, into any) error {
	_, err := api.Call(ctx, http.MethodGet, path, nil, into)
	return err
}

// AccountID returns the id of the token's account. It asks the forge again when the token changes, since the new one
// may belong to another account.
func (api *REST) AccountID(ctx context.Context) (int64, error) {
	token, err := api.token(ctx)
	if err != nil {
		return 0, err
	}
	if id, ok := api.accounts.Get(token); ok {
		return id, nil
	}
	var self Account
	if err := api.Get(ctx, "user", &self); err != nil {
		return 0, err
	}
	if self.ID == 0 {
		return 0, errors.New("the answer does not say whose the token is")
	}
	api.accounts.Put(token, self.ID, 1)
	return self.ID, nil
}

// StatusError is an answer outside 2xx.
type StatusError struct {
	Code int
	// Message is the forge's explanation as one short line. It may be empty.
	Message string
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.Code, e.Message), ": ")
}

// StatusCode is the HTTP status behind an error of a REST, or 0.
func StatusCode(err error) int {
	if answer, ok := errors.AsType[*StatusError](err); ok {
		return answer.Code
	}
	return 0
}

// IsNotFound reports whether an error of a REST is the answer 404.
func IsNotFound(err error) bool { return StatusCode(err) == http.StatusNotFound }

// UnlessNotFound returns nil in the place of a 404, and any other error as it is.
func UnlessNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// refusalMessage finds the explanation in an error answer. Gitea's is a string in "message". GitLab's may also be an
// object there, which lists the faults of each field, or a string in "error".
func refusalMessage(answer []byte) string {
	var refusal struct {
		Message json.RawMessage
		Error   string
	}
	_ = json.Unmarshal(answer, &refusal) // a proxy's page has no message
	var message string
	if json.Unmarshal(refusal.Message, &message) != nil {
		message = string(refusal.Message)
	}
	return cmp.Or(message, refusal.Error)
}
