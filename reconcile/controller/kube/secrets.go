package kube

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// Secrets returns a reader of one key of a Secret, which is safe for concurrent use. It needs only the
// right to get that Secret, and keeps each answer for five seconds. connect is called at first use, and
// again until it has worked. No error contains a value.
func Secrets(connect func() (*rest.Config, error)) func(ctx context.Context, namespace, name, key string) (string, error) {
	return (&secrets{connect: connect, keep: 5 * time.Second}).read
}

type secrets struct {
	connect func() (*rest.Config, error)
	keep    time.Duration

	mu      sync.Mutex
	client  coreclient.SecretsGetter
	fetches map[types.NamespacedName]*secretFetch
}

// secretFetch is one request, shared by all who ask. Its other fields are set before done is closed.
type secretFetch struct {
	done chan struct{}
	data map[string][]byte
	err  error
	at   time.Time
}

func (f *secretFetch) olderThan(age time.Duration) bool {
	select {
	case <-f.done:
		return time.Since(f.at) >= age
	default:
		return false
	}
}

func (s *secrets) read(ctx context.Context, namespace, name, key string) (string, error) {
	id := types.NamespacedName{Namespace: namespace, Name: name}
	fetch, err := s.fetch(ctx, id)
	if err != nil {
		return "", fmt.Errorf("cannot read the Secret %s: %w", id, err)
	}
	select {
	case <-ctx.Done():
		return "", fmt.Errorf("cannot read the Secret %s: %w", id, ctx.Err())
	case <-fetch.done:
	}
	value, ok := fetch.data[key]
	switch {
	case apierrors.IsNotFound(fetch.err):
		return "", fmt.Errorf("the Secret %s does not exist", id)
	case apierrors.IsForbidden(fetch.err):
		return "", fmt.Errorf("cannot read the Secret %s: bind a Role in %s that allows get on secrets with resourceNames [%s]: %w",
			id, namespace, name, fetch.err)
	case fetch.err != nil:
		return "", explain("get", "secrets", namespace, name, fetch.err)
	case !ok:
		return "", fmt.Errorf("the Secret %s has no key %q", id, key)
	case len(bytes.TrimSpace(value)) == 0:
		return "", fmt.Errorf("the key %q of the Secret %s is empty", key, id)
	}
	return string(value), nil
}

// fetch returns the request for a Secret. It reuses one that is recent or still under way.
func (s *secrets) fetch(ctx context.Context, id types.NamespacedName) (*secretFetch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil {
		config, err := s.connect()
		if err != nil {
			return nil, err
		}
		client, err := coreclient.NewForConfig(unthrottled(config))
		if err != nil {
			return nil, err
		}
		s.client, s.fetches = client, map[types.NamespacedName]*secretFetch{}
	}
	if fetch := s.fetches[id]; fetch != nil && !fetch.olderThan(s.keep) {
		return fetch, nil
	}
	fetch, client := &secretFetch{done: make(chan struct{})}, s.client.Secrets(id.Namespace)
	s.fetches[id] = fetch
	go func() {
		defer close(fetch.done)
		// One caller that gives up must not fail the others.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		defer cancel()
		secret, err := client.Get(ctx, id.Name, metav1.GetOptions{})
		fetch.err, fetch.at = err, time.Now()
		if err == nil {
			fetch.data = secret.Data
		}
	}()
	return fetch, nil
}
