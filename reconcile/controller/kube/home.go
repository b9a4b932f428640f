// Package kube is what the controller keeps in its own Kubernetes namespace: the Lease that elects a
// leader, and the ConfigMaps through which replicas share state, wake-ups and the WAN IP. It also
// reads credentials from Secrets.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

const (
	leaseName = "zonegate"
	stateName = "zonegate-state"
	wakeName  = "zonegate-wake"
	wanName   = "zonegate-wan-ip"

	requestTimeout = 5 * time.Second
)

// timings are the same on every replica. Tests shorten them.
type timings struct {
	// lease is how long the other replicas wait for a silent leader, in whole seconds. A leader that cannot renew
	// gives up after renewDeadline, which is shorter, so it has the difference in which to stop.
	lease, renewDeadline time.Duration
	// retry is how often a follower looks, and renew how often the leader writes.
	retry, renew time.Duration
	// rewatch is the pause before a watch is opened again, and refused the one after a refusal.
	rewatch, refused time.Duration
}

var defaultTimings = timings{
	lease: 12 * time.Second, renewDeadline: 8 * time.Second,
	retry: 500 * time.Millisecond, renew: time.Second,
	rewatch: 2 * time.Second, refused: time.Minute,
}

// Home is one replica's view of the namespace that Zonegate runs in. It is safe for concurrent use.
type Home struct {
	namespace, identity string
	log                 *slog.Logger
	timings             timings
	core                coreclient.CoreV1Interface
	leases              coordinationclient.LeasesGetter

	view   leaseView
	waking background
}

// New makes no request. No two processes that run at once may have the same identity.
func New(config *rest.Config, namespace, identity string, log *slog.Logger) (*Home, error) {
	if namespace == "" || identity == "" {
		return nil, errors.New("leader election needs a namespace and an identity")
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	core, err := coreclient.NewForConfig(unthrottled(config))
	if err != nil {
		return nil, err
	}
	leases, err := coordinationclient.NewForConfig(unthrottled(config))
	if err != nil {
		return nil, err
	}
	return &Home{namespace: namespace, identity: identity, log: log, timings: defaultTimings, core: core, leases: leases}, nil
}

// unthrottled drops the client's rate limit, which could delay a renewal, and its timeout, which would cut watches
// short. The code in this package paces its requests and sets their deadlines itself.
func unthrottled(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter, config.Timeout = -1, nil, 0
	return config
}

func (h *Home) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: h.namespace, Name: name, Labels: map[string]string{
		"app.kubernetes.io/name": "zonegate", "app.kubernetes.io/managed-by": "zonegate",
	}}
}

func (h *Home) configMaps() coreclient.ConfigMapInterface { return h.core.ConfigMaps(h.namespace) }

// setKeys writes some keys of a ConfigMap, which it creates if need be.
func (h *Home) setKeys(ctx context.Context, name string, data map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := json.Marshal(map[string]map[string]string{"data": data})
	if err != nil {
		return err
	}
	patch := func() error {
		_, err := h.configMaps().Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		return explain("patch", "configmaps", h.namespace, name, err)
	}
	if err := patch(); !apierrors.IsNotFound(err) {
		return err
	}
	_, err = h.configMaps().Create(ctx, &corev1.ConfigMap{ObjectMeta: h.meta(name), Data: data}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return patch()
	}
	return explain("create", "configmaps", h.namespace, name, err)
}

// background runs jobs one at a time, off the caller's goroutine. Of those that wait, only the last runs.
type background struct {
	mu      sync.Mutex
	next    func()
	running bool
	// fault is for the jobs' use.
	fault fault
}

func (b *background) run(job func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.next = job
	if !b.running {
		b.running = true
		go func() {
			for job := b.take(); job != nil; job = b.take() {
				job()
			}
		}()
	}
}

func (b *background) take() func() {
	b.mu.Lock()
	defer b.mu.Unlock()
	job := b.next
	b.next, b.running = nil, job != nil
	return job
}
