package kube

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/zonegate/zonegate/reconcile/delay"
)

const (
	// wakePause bounds the writes that a burst of webhooks causes.
	wakePause = 250 * time.Millisecond
	// watchTimeout ends a watch whose connection has died in silence.
	watchTimeout = 10 * time.Minute
	listTimeout  = time.Minute
	nodesPerPage = 200
)

// WakeLeader makes the leader's OnWake fire. It never blocks, and calls that come close together count
// as one. A failure is only logged, as the leader also polls.
func (h *Home) WakeLeader() {
	h.waking.run(func() {
		err := h.setKeys(context.Background(), wakeName, map[string]string{
			"woken_at": time.Now().UTC().Format(time.RFC3339Nano), "woken_by": h.identity,
		})
		h.waking.fault.note(h.log, "cannot pass a webhook on, so the leader waits for its next poll", err)
		time.Sleep(wakePause)
	})
}

// OnWake calls wake after any replica's WakeLeader, until ctx ends. If WakeLeader has ever been called, it also
// calls wake at the start, since that call may have come just before the watch was open.
func (h *Home) OnWake(ctx context.Context, wake func()) {
	var version string
	see := func(m *corev1.ConfigMap) {
		if m.ResourceVersion != version {
			version = m.ResourceVersion
			wake()
		}
	}
	h.keepWatching(ctx, "webhooks that reach a follower wait for the next poll", func(ctx context.Context) error {
		// With no version to start from, a watch begins with the object as it is.
		events, err := h.configMaps().Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + wakeName})
		if err == nil {
			err = drain(events, func(m *corev1.ConfigMap, deleted bool) {
				if !deleted {
					see(m)
				}
			})
		}
		return explain("watch", "configmaps", h.namespace, wakeName, err)
	})
}

// OnNodeAddress calls changed when a Node comes, goes or changes its addresses, until ctx ends.
func (h *Home) OnNodeAddress(ctx context.Context, changed func()) {
	var known map[string]string
	h.keepWatching(ctx, "a change of a Node's address will not trigger WAN IP detection", func(ctx context.Context) error {
		listed, version, err := h.listNodes(ctx)
		if err != nil {
			return explain("list", "nodes", "", "", err)
		}
		if known != nil && !maps.Equal(known, listed) {
			changed()
		}
		known = listed
		events, err := h.core.Nodes().Watch(ctx, metav1.ListOptions{ResourceVersion: version})
		if err == nil {
			err = drain(events, func(node *corev1.Node, deleted bool) {
				before, existed := known[node.Name]
				switch now := addressesOf(node); {
				case deleted:
					delete(known, node.Name)
					changed()
				case !existed || now != before:
					known[node.Name] = now
					changed()
				}
			})
		}
		return explain("watch", "nodes", "", "", err)
	})
}

// listNodes returns each Node's addresses, and the version to watch from.
func (h *Home) listNodes(ctx context.Context) (map[string]string, string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	nodes, options := map[string]string{}, metav1.ListOptions{Limit: nodesPerPage}
	for {
		page, err := h.core.Nodes().List(ctx, options)
		if err != nil {
			return nil, "", err
		}
		for i := range page.Items {
			nodes[page.Items[i].Name] = addressesOf(&page.Items[i])
		}
		options.Continue = page.Continue
		if page.Continue == "" {
			return nodes, page.ResourceVersion, nil
		}
	}
}

func addressesOf(node *corev1.Node) string {
	var addresses []string
	for _, address := range node.Status.Addresses {
		addresses = append(addresses, string(address.Type)+"="+address.Address)
	}
	slices.Sort(addresses)
	return strings.Join(addresses, " ")
}

// keepWatching calls follow again whenever it returns, until ctx ends.
func (h *Home) keepWatching(ctx context.Context, consequence string, follow func(context.Context) error) {
	var fault fault
	for ctx.Err() == nil {
		bounded, cancel := context.WithTimeout(ctx, watchTimeout)
		err := follow(bounded)
		if bounded.Err() != nil || apierrors.IsResourceExpired(err) {
			err = nil
		}
		cancel()
		fault.note(h.log, consequence, err)
		if apierrors.IsForbidden(err) {
			_ = delay.Sleep(ctx, h.timings.refused)
		} else {
			_ = delay.Sleep(ctx, h.timings.rewatch)
		}
	}
}

// drain passes on a watch's objects until it ends.
func drain[T any](events watch.Interface, see func(object T, deleted bool)) error {
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		if object, ok := event.Object.(T); ok && event.Type != watch.Bookmark {
			see(object, event.Type == watch.Deleted)
		}
	}
	return nil
}
