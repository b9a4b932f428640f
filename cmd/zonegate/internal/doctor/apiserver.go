package doctor

import (
	"context"
	"path"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// apiServer asks one cluster about the account in use. Every account may ask that. A review is sent as a POST, but the server
// stores nothing.
type apiServer struct {
	client kubernetes.Interface
}

func newAPIServer(access *rest.Config) (apiServer, error) {
	access = rest.CopyConfig(access)
	access.QPS = -1 // The default of 5 requests a second would use up the timeout.
	client, err := kubernetes.NewForConfig(access)
	return apiServer{client: client}, err
}

// account returns the user name that the server sees.
func (a apiServer) account(ctx context.Context) (string, error) {
	review, err := a.client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if apierrors.IsNotFound(err) { // Kubernetes has had this review since 1.28.
		return "the configured account", a.client.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error()
	}
	if err != nil {
		return "", err
	}
	return review.Status.UserInfo.Username, nil
}

func (a apiServer) namespace(name string) func(context.Context) (*corev1.Namespace, error) {
	return func(ctx context.Context) (*corev1.Namespace, error) {
		return a.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	}
}

// shortfall is what a cluster lacks of a requirement.
type shortfall struct {
	unserved bool
	// denied has only the verbs that are not allowed.
	denied []right
}

func (a apiServer) review(ctx context.Context, r requirement) (shortfall, error) {
	if len(r.served) > 0 {
		served, err := a.servesAny(ctx, r.served)
		if err != nil || !served {
			return shortfall{unserved: true}, err
		}
	}
	var lack shortfall
	for _, right := range r.rights {
		denied := right
		denied.verbs = nil
		for _, verb := range right.verbs {
			allowed, err := a.allows(ctx, verb, right)
			if err != nil {
				return shortfall{}, err
			}
			if !allowed {
				denied.verbs = append(denied.verbs, verb)
			}
		}
		if len(denied.verbs) > 0 {
			lack.denied = append(lack.denied, denied)
		}
	}
	return lack, nil
}

func (a apiServer) allows(ctx context.Context, verb string, r right) (bool, error) {
	review, err := a.client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: r.resource.Group, Resource: r.resource.Resource, Subresource: r.subresource, Namespace: r.namespace, Name: r.name,
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, err
	}
	return review.Status.Allowed, nil
}

// servesAny is for resources outside the core group.
func (a apiServer) servesAny(ctx context.Context, resources []schema.GroupVersionResource) (bool, error) {
	for _, resource := range resources {
		var listed metav1.APIResourceList
		err := a.client.Discovery().RESTClient().Get().AbsPath(path.Join("/apis", resource.Group, resource.Version)).Do(ctx).Into(&listed)
		if err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
		if slices.ContainsFunc(listed.APIResources, func(served metav1.APIResource) bool { return served.Name == resource.Resource }) {
			return true, nil
		}
	}
	return false, nil
}
