package kube

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// explain says why a request failed and, where it can, what to do. Nil stays nil. An empty namespace
// stands for a request about the whole cluster.
func explain(verb, resource, namespace, name string, err error) error {
	if err == nil {
		return nil
	}
	prefix := fmt.Sprintf("cannot %s %s", verb, resource)
	if namespace != "" {
		prefix += " " + namespace + "/" + name
	}
	request, unanswered := errors.AsType[*url.Error](err)
	switch {
	case apierrors.IsForbidden(err) && namespace == "":
		return fmt.Errorf("%s: bind a ClusterRole that allows %s on %s: %w", prefix, verb, resource, err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%s: the namespace %s must exist, and bind a Role that allows %s on %s: %w", prefix, namespace, verb, resource, err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s: the API server refused the credentials: %w", prefix, err)
	case apierrors.IsNotFound(err) && verb == "create":
		return fmt.Errorf("%s: create the namespace %s, or set cluster.namespace: %w", prefix, namespace, err)
	case unanswered:
		return fmt.Errorf("%s: the API server cannot be reached: %w", prefix, steadyCause(request.Err))
	}
	return fmt.Errorf("%s: %w", prefix, err)
}

// steadyCause drops what differs between two tries, such as the local port, so that one outage is one error.
func steadyCause(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot look up %s", lookup.Name)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err
	}
	return err
}

// lostRace tells whether a write failed only because another came first.
func lostRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// fault logs a failure once, however often it repeats.
type fault struct {
	last string
}

func (f *fault) note(log *slog.Logger, consequence string, err error) {
	switch {
	case err == nil:
		f.last = ""
	case err.Error() != f.last:
		f.last = err.Error()
		log.Warn(consequence, "error", err)
	}
}
