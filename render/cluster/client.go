package cluster

import (
	"context"
	"errors"
	"path"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

var errNotAListing = errors.New("the answer is not a listing of them")

// client reads one cluster. It lists Kubernetes's own kinds as protobuf, which takes a fraction of the CPU of JSON, both here
// and in the API server. The kinds of CRDs have no protobuf form, and a watch has too few events to need it.
type client struct {
	dynamic.Interface
	builtIn rest.Interface
}

func newClient(config *rest.Config) (*client, error) {
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfigAndClient(config, connection)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	builtIn, err := rest.UnversionedRESTClientForConfigAndClient(config, connection)
	if err != nil {
		return nil, err
	}
	return &client{Interface: untyped, builtIn: builtIn}, nil
}

// list returns one page of a listing. Each item is a listItem.
func (c *client) list(ctx context.Context, k kind, options metav1.ListOptions) (*metav1.List, error) {
	if k.Project == "" {
		return c.listBuiltIn(ctx, k, options)
	}
	answer, err := c.Resource(k.resource).List(ctx, options)
	if err != nil {
		return nil, err
	}
	page, err := newPage(k, answer.GetKind(), answer)
	if err != nil {
		return nil, err
	}
	for _, item := range answer.Items {
		page.Items = append(page.Items, runtime.RawExtension{Object: &listItem{object: k.convert(item.Object)}})
	}
	return page, nil
}

func (c *client) listBuiltIn(ctx context.Context, k kind, options metav1.ListOptions) (*metav1.List, error) {
	root := "/apis"
	if k.resource.Group == "" {
		root = "/api"
	}
	result := c.builtIn.Get().AbsPath(path.Join(root, k.resource.Group, k.resource.Version, k.resource.Resource)).
		SpecificallyVersionedParams(&options, scheme.ParameterCodec, schema.GroupVersion{Version: "v1"}).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, err := result.Raw()
	if err != nil {
		return nil, err
	}
	// The answer chooses its own type. Decoded into the type that we expect, anything else could pass for an empty listing.
	answer, answered, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	listed, ok := answer.(metav1.ListInterface)
	if !ok || answered.GroupVersion() != k.resource.GroupVersion() {
		return nil, errNotAListing
	}
	page, err := newPage(k, answered.Kind, listed)
	if err != nil {
		return nil, err
	}
	err = meta.EachListItem(answer, func(item runtime.Object) error {
		page.Items = append(page.Items, runtime.RawExtension{Object: &listItem{object: k.convert(typed{pointer: item})}})
		return nil
	})
	return page, err
}

// newPage returns a page that has the answer's place in the listing, and no items yet.
func newPage(k kind, answeredKind string, answer metav1.ListInterface) (*metav1.List, error) {
	if answeredKind != k.APIKind+"List" || answer.GetResourceVersion() == "" {
		return nil, errNotAListing
	}
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: answer.GetResourceVersion(), Continue: answer.GetContinue()}}, nil
}
