package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

type abortKey struct{}

// withAbort returns a context that also ends when a request made with it gets no answer.
func withAbort(parent context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, abort := context.WithCancelCause(parent)
	return context.WithValue(ctx, abortKey{}, abort), abort
}

// abortingTransport reports a failed connection at once. client-go would retry it in silence, and then
// pass off a watch that never opened as one with no events.
type abortingTransport struct {
	next http.RoundTripper
}

func (t abortingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if abort, ok := request.Context().Value(abortKey{}).(context.CancelCauseFunc); ok && err != nil {
		abort(fmt.Errorf("the API server at %s cannot be reached: %w", request.URL.Host, steadyCause(err)))
	}
	return response, err
}

// steadyCause drops what differs between two tries, such as the local port, so that one outage is one error.
func steadyCause(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot look up %s", lookup.Name)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err
	}
	return err
}

// explain says why a list or a watch failed and, where it can, what to do.
func explain(k kind, verb string, err error) error {
	var status *apierrors.StatusError
	if errors.As(err, &status) {
		err = status
	}
	prefix := fmt.Sprintf("cannot %s %s", verb, k.resource.Resource)
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%s: bind a ClusterRole that allows list and watch on %s: %w", prefix, k.resource.GroupResource(), err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s: the API server refused the credentials: %w", prefix, err)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%s: the cluster does not serve them in %s: %w", prefix, k.resource.GroupVersion(), err)
	default:
		return fmt.Errorf("%s: %w", prefix, steadyCause(err))
	}
}
