package cluster

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	definitions       = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	errDefinitionGone = errors.New("their CRD is being deleted")
)

// checkDefinition fails if the kind's CRD is on its way out. The server then deletes every object, one
// by one, and only seconds later ends the watch. Without the right to read the CRD, the end of the
// watch is the only sign.
func checkDefinition(ctx context.Context, client *client, k kind) error {
	if k.Project == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	crd, err := client.Resource(definitions).Get(ctx, k.resource.GroupResource().String(), metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err) && k.Aggregated:
		return nil
	case apierrors.IsNotFound(err), err == nil && crd.GetDeletionTimestamp() != nil:
		return errDefinitionGone
	case err != nil:
		return fmt.Errorf("cannot read their CRD: %w", err)
	}
	return nil
}

// followAnyVersion is listAndWatch on the newest version of the kind that the cluster serves.
func followAnyVersion(f *groupFeed, k kind, client *client) error {
	err := listAndWatch(f, k, client)
	for _, version := range k.Versions[1:] {
		if !apierrors.IsNotFound(err) {
			break
		}
		k.resource.Version = version
		err = listAndWatch(f, k, client)
	}
	if k.Project != "" && apierrors.IsNotFound(err) {
		return noDefinitionError{kind: k}
	}
	return err
}

// noDefinitionError says that a kind's CRD is not installed.
type noDefinitionError struct {
	kind kind
}

func (e noDefinitionError) Error() string {
	return fmt.Sprintf("the cluster has no CRD %s in a known version; install %s's, and it is picked up", e.kind.resource.GroupResource(), e.kind.Project)
}
