package route53

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

const (
	// Route 53 is global. Another region only selects a partition, such as China's.
	defaultRegion = "us-east-1"
	keyTimeout    = 30 * time.Second
)

// keySource yields the key that signs a request.
type keySource struct {
	id, secret provider.Credential
	profile    string

	mu    sync.Mutex
	chain *aws.Config
}

func (s *keySource) get(ctx context.Context) (key aws.Credentials, region string, err error) {
	ctx, cancel := context.WithTimeout(ctx, keyTimeout)
	defer cancel()
	if s.id != nil {
		id, idErr := s.id(ctx)
		secret, secretErr := s.secret(ctx)
		key = aws.Credentials{AccessKeyID: strings.TrimSpace(id), SecretAccessKey: strings.TrimSpace(secret)}
		err = cmp.Or(idErr, secretErr)
		if err == nil && (!key.HasKeys() || strings.ContainsFunc(key.AccessKeyID, func(r rune) bool { return r <= ' ' || r > '~' })) {
			err = errors.New("the access key is empty or malformed")
		}
		return key, cmp.Or(os.Getenv("AWS_REGION"), defaultRegion), err
	}
	chain, err := s.loadChain(ctx)
	if err != nil {
		return key, "", err
	}
	key, err = chain.Credentials.Retrieve(ctx)
	if err != nil {
		if failed := new(processcreds.ProviderError); errors.As(err, &failed) {
			err = errors.New("the profile's credential_process failed; run it by hand to see why") // the SDK would quote its output
		}
	}
	return key, chain.Region, err
}

// loadChain loads the SDK's credential chain. A failure is not remembered, so a mended configuration needs no
// restart.
func (s *keySource) loadChain(ctx context.Context) (*aws.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chain == nil {
		chain, err := config.LoadDefaultConfig(ctx,
			config.WithSharedConfigProfile(s.profile), config.WithDefaultRegion(defaultRegion), config.WithLogger(logging.Nop{}))
		if err != nil {
			return nil, err
		}
		s.chain = &chain
	}
	return s.chain, nil
}

type secretKey struct{}

// secretInUse tells the HTTP client which secret to keep out of its errors.
func secretInUse(ctx context.Context) (string, error) {
	secret, _ := ctx.Value(secretKey{}).(string)
	return secret, nil
}

// operation is a method of the SDK's client.
type operation[In, Out any] func(context.Context, *In, ...func(*sdk.Options)) (*Out, error)

// send makes one attempt at an operation, within the rate limit, and classifies its error.
func send[In, Out any](ctx context.Context, p *Provider, method string, op operation[In, Out], in In) (*Out, error) {
	key, region, err := p.keys.get(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w: not sent: %w", provider.ErrUnavailable, ctx.Err())
	case err != nil:
		return nil, fmt.Errorf("%w: cannot get an AWS credential: %.400s", provider.ErrAuth, redact(err.Error(), key))
	}
	var out *Out
	err = p.api.Call(context.WithValue(ctx, secretKey{}, key.SecretAccessKey), method, func(ctx context.Context, _ string) (err error) {
		out, err = op(ctx, &in, func(options *sdk.Options) {
			options.Credentials, options.Region = credentials.StaticCredentialsProvider{Value: key}, region
			if options.BaseEndpoint != nil {
				options.Region = defaultRegion
			}
		})
		if err != nil {
			return translate(err, key)
		}
		return nil
	})
	return out, err
}

// get runs an operation that changes nothing, with retries.
func get[In, Out any](ctx context.Context, p *Provider, op operation[In, Out], in In) (out *Out, err error) {
	attempt := func() (err error) {
		out, err = send(ctx, p, http.MethodGet, op, in)
		return err
	}
	err = p.api.Retry(ctx, func() error { return p.pace.outlastThrottling(ctx, 0, attempt) })
	return out, err
}

// translate turns the SDK's error into one that the HTTP client can classify.
func translate(err error, key aws.Credentials) error {
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return errors.New(redact(err.Error(), key))
	}
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		if answer.HTTPStatusCode() < http.StatusMultipleChoices {
			return errors.New(redact(answer.Err.Error(), key))
		}
		return &httpapi.StatusError{Status: answer.HTTPStatusCode()}
	}
	message := refusal.ErrorMessage()
	if batch, ok := errors.AsType[*types.InvalidChangeBatch](err); ok && len(batch.Messages) > 0 {
		message = strings.Join(batch.Messages, "; ")
	}
	return &httpapi.StatusError{
		Status:  answer.HTTPStatusCode(),
		Message: redact(refusal.ErrorCode()+": "+message, key),
		Codes:   []httpapi.Code{causeOf(refusal.ErrorCode(), message)},
	}
}

// redact hides every part of a key. AWS quotes the session token when a signature is wrong.
func redact(text string, key aws.Credentials) string {
	for _, secret := range []string{key.SessionToken, key.SecretAccessKey, key.AccessKeyID} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}
