package gandi

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-gandi/go-gandi/config"
	"github.com/go-gandi/go-gandi/livedns"
	"github.com/go-gandi/go-gandi/types"

	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

// send makes one go-gandi call. The library takes no context, so a call that is given up runs on
// until its own timeout; and it panics on an error answer that has no Content-Type.
func (p *Provider) send(ctx context.Context, method string, call func(*livedns.LiveDNS) error) error {
	return p.api.Call(ctx, method, func(ctx context.Context, token string) error {
		deadline, _ := ctx.Deadline() // Call always sets one
		client := livedns.New(config.Config{
			APIURL:              p.url,
			PersonalAccessToken: token,
			Timeout:             max(time.Until(deadline), time.Millisecond),
		})
		result := make(chan error, 1)
		go func() {
			defer func() {
				if cause := recover(); cause != nil {
					result <- fmt.Errorf("go-gandi could not read the answer, probably an error with no Content-Type: %v", cause)
				}
			}()
			result <- withStatus(call(client))
		}()
		select {
		case err := <-result:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

var notJSON = regexp.MustCompile(`^Response body is not json for status (\d{3})$`)

// withStatus recovers the HTTP status, which go-gandi gives only as text unless the answer's type is
// exactly application/json.
func withStatus(err error) error {
	if err == nil {
		return nil
	}
	if answer, ok := errors.AsType[*types.RequestError](err); ok {
		message := strings.TrimPrefix(answer.Err.Error(), strconv.Itoa(answer.StatusCode))
		return &httpapi.StatusError{Status: answer.StatusCode, Message: strings.TrimPrefix(message, ": ")}
	}
	if match := notJSON.FindStringSubmatch(err.Error()); match != nil {
		status, _ := strconv.Atoi(match[1]) // three digits
		return &httpapi.StatusError{Status: status}
	}
	return err
}

// confirmed insists on Gandi's acknowledgement: go-gandi follows a 301 with a GET and calls it success.
func confirmed(answer types.StandardResponse, err error) error {
	if err == nil && answer.Message == "" {
		return errors.New("the answer does not confirm the write; it may have been redirected")
	}
	return err
}
