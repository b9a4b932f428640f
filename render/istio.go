package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// istioAttachment says for which hosts an IstioGateway serves a VirtualService. Istio writes no verdict, so both objects
// must allow it. It reports false if there are none.
func (c Cluster) istioAttachment(route *Object, parent Parent) (attachment, bool) {
	if len(route.ExportTo) > 0 && !listsNamespace(route.ExportTo, parent.Ref.Namespace) {
		return attachment{}, false
	}
	gateway, err := c.findWhole(parent.Ref)
	if err != nil {
		return attachment{err: err}, true
	}
	a := attachment{gateway: gateway}
	for _, l := range gateway.Listeners {
		host, err := record.ParseName(l.Host)
		if (err == nil || l.Host == "") && (l.Namespace == "" || l.Namespace == route.Ref.Namespace) {
			a.hosts = append(a.hosts, host)
		}
	}
	return a, len(a.hosts) > 0
}

// istioAddress returns the address of the Ingress that an IstioGateway's annotation names, or else of its Services.
func (v view) istioAddress(gateway *Object, preferHost bool) (*zones.Address, error) {
	fronts, err := v.frontsOf(gateway)
	if err != nil {
		return nil, err
	}
	var pooled *zones.Address
	for _, front := range fronts {
		address, err := front.address(false, preferHost)
		if err != nil {
			return nil, fmt.Errorf("%s %w", gateway.Ref, errNoAddress)
		}
		pooled = pool(pooled, address)
	}
	return pooled, nil
}

// frontsOf returns the objects, at least one, at which an IstioGateway is reached.
func (v view) frontsOf(gateway *Object) ([]*Object, error) {
	text := gateway.setting("ingress")
	if text == "" {
		return v.servicesOf(gateway)
	}
	ref := zones.ObjectRef{Kind: zones.Ingress, Namespace: gateway.Ref.Namespace, Name: text}
	if namespace, name, found := strings.Cut(text, "/"); found {
		ref.Namespace, ref.Name = namespace, name
	}
	// A gateway outside the team's namespaces is not the team's to annotate, and it tells only the address.
	if !v.mayRead(zones.IstioGateway, gateway.Ref.Namespace) {
		ingress, err := v.find(ref)
		if err != nil {
			return nil, fmt.Errorf("%s %w: its Ingress is not known", gateway.Ref, errNoAddress)
		}
		return []*Object{ingress}, nil
	}
	if ref.Namespace == "" || !v.mayRead(zones.Ingress, ref.Namespace) {
		return nil, fmt.Errorf("the ingress annotation of %s names the namespace %.63q, which the team may not read", gateway.Ref, ref.Namespace)
	}
	ingress, err := v.findWhole(ref)
	return []*Object{ingress}, err
}

// gatewayPodLabels are those by which Istio's own charts and controller select a gateway's pods.
var gatewayPodLabels = []string{"istio", "istio.io/gateway-name", "gateway.networking.k8s.io/gateway-name"}

// servicesOf returns the Services with an address whose selector includes an IstioGateway's.
//
// Anyone can write a selector. So that a team cannot use one to read another's Service, one in a namespace that is neither
// the gateway's nor the team's counts only if it selects Istio's pods. So that another team cannot add its own address,
// such Services count only if there is no nearer one, and all are in one namespace.
func (v view) servicesOf(gateway *Object) ([]*Object, error) {
	all, err := v.listing(zones.Service)
	if err != nil {
		return nil, err
	}
	if len(gateway.Selector) == 0 {
		return nil, fmt.Errorf("%s has no selector, so its Service cannot be found; give it or the rule a target", gateway.Ref)
	}
	selector := labels.SelectorFromValidatedSet(gateway.Selector)
	var near, far []*Object
	for _, namespace := range slices.Sorted(maps.Keys(all)) {
		for _, service := range all[namespace] {
			podLabels := labels.Set(service.Selector)
			switch {
			case !selector.Matches(podLabels):
			case namespace == gateway.Ref.Namespace || v.mayRead(zones.Service, namespace):
				near = append(near, service)
			case slices.ContainsFunc(gatewayPodLabels, podLabels.Has):
				far = append(far, service)
			}
		}
	}
	services := near
	if len(near) == 0 {
		services = far
	}
	if len(near) == 0 && slices.ContainsFunc(far, func(o *Object) bool { return o.Ref.Namespace != far[0].Ref.Namespace }) {
		return nil, fmt.Errorf("the selector of %s fits Services in several namespaces that the team may not read; give it or the rule a target", gateway.Ref)
	}
	services = slices.DeleteFunc(services, func(o *Object) bool { return o.Fault == "" && len(o.IPs) == 0 && len(o.Hostnames) == 0 })
	if len(services) == 0 {
		return nil, fmt.Errorf("%s %w: no Service with an address selects its pods", gateway.Ref, errNoAddress)
	}
	return services, nil
}
