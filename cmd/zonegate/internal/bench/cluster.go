//go:build linux

package main

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones/record"
)

// cluster is a real etcd and API server, with Zonegate's CRD.
type cluster struct {
	*kubetest.Server
	client *kubernetes.Clientset
}

// newCluster starts an empty cluster. The caller closes it.
func newCluster(ctx context.Context) cluster {
	crd := string(must(os.ReadFile("deploy/base/dnssync-crd.yaml")))
	server := must(kubetest.Launch(ctx))
	access := rest.CopyConfig(server.Config)
	access.QPS, access.ContentType = -1, runtime.ContentTypeProtobuf
	if err := server.Apply(ctx, crd); err != nil {
		server.Close()
		check(err)
	}
	return cluster{Server: server, client: must(kubernetes.NewForConfig(access))}
}

func (c cluster) addNamespace(ctx context.Context, name string) {
	must(c.client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))
}

// home makes a namespace for a new installation, and returns its configuration's cluster section.
func (c cluster) home(ctx context.Context) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "zonegate-"}}
	namespace = must(c.client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}))
	return fmt.Sprintf("cluster: {kubeconfig: %q, namespace: %s}\n", c.Kubeconfig, namespace.Name)
}

// ingress names one Ingress and its one host.
type ingress struct {
	namespace, name string
	host            record.Name
}

// object has what the plainest Ingress in use has: a class, and one path to a Service.
func (i ingress) object() *networkingv1.Ingress {
	class, prefix := "nginx", networkingv1.PathTypePrefix
	service := &networkingv1.IngressServiceBackend{Name: i.name, Port: networkingv1.ServiceBackendPort{Number: 80}}
	paths := []networkingv1.HTTPIngressPath{{Path: "/", PathType: &prefix, Backend: networkingv1.IngressBackend{Service: service}}}
	rule := networkingv1.IngressRule{Host: string(i.host)}
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: paths}
	return &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: i.namespace, Name: i.name},
		Spec:       networkingv1.IngressSpec{IngressClassName: &class, Rules: []networkingv1.IngressRule{rule}},
	}
}

func (c cluster) create(ctx context.Context, object *networkingv1.Ingress) error {
	_, err := c.client.NetworkingV1().Ingresses(object.Namespace).Create(ctx, object, metav1.CreateOptions{})
	return err
}

// setAddress gives an Ingress a load balancer's address, as an ingress controller does.
func (c cluster) setAddress(ctx context.Context, i ingress, address string) error {
	patch := fmt.Appendf(nil, `{"status": {"loadBalancer": {"ingress": [{"ip": %q}]}}}`, address)
	_, err := c.client.NetworkingV1().Ingresses(i.namespace).Patch(ctx, i.name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// statusWrites counts the writes to the kinds that Zonegate keeps, the Lease aside.
func (c cluster) statusWrites(ctx context.Context) (writes int) {
	exposition := string(must(c.client.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)))
	for _, resource := range []string{"configmaps", "dnssyncs", "events"} {
		for _, verb := range []string{"POST", "PUT", "PATCH", "APPLY", "DELETE"} {
			writes += sumSeries(exposition, "apiserver_request_total{", `resource="`+resource+`"`, `verb="`+verb+`"`)
		}
	}
	return writes
}

func inParallel(count int, do func(n int) error) {
	var group errgroup.Group
	group.SetLimit(16)
	for n := range count {
		group.Go(func() error { return do(n) })
	}
	check(group.Wait())
}
