package kube

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const stateKey = "state.json"

// State is the controller's Store in the ConfigMap zonegate-state.
type State struct {
	home *Home
	mu   sync.Mutex
	// seen is the ConfigMap as last read or written; nil if there was none.
	seen *corev1.ConfigMap
}

// State returns a new Store. Use the same one to load and to save.
func (h *Home) State() *State { return &State{home: h} }

// Load returns what was last saved, or nothing.
func (s *State) Load(ctx context.Context) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	s.seen = found
	if found == nil || found.Data[stateKey] == "" {
		return nil, nil
	}
	return []byte(found.Data[stateKey]), nil
}

// Save replaces the state. Only the Lease's holder may replace a version that it has not seen.
func (s *State) Save(ctx context.Context, state []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.replace(ctx, s.seen, state)
	if deleted := s.seen != nil && apierrors.IsNotFound(err); !deleted && !lostRace(err) {
		return err
	}
	// The ConfigMap must be read before the Lease. If a new leader saved before this read, the Lease names it and
	// we stop. If it saves after this read, our write gets a conflict.
	current, err := s.read(ctx)
	if err != nil {
		return err
	}
	lease, err := s.home.readLease(ctx)
	if err != nil {
		return err
	}
	if lease.HolderIdentity != s.home.identity {
		return fmt.Errorf("someone else has changed the ConfigMap %s/%s, and this process is not the leader", s.home.namespace, stateName)
	}
	return s.replace(ctx, current, state)
}

func (s *State) read(ctx context.Context) (*corev1.ConfigMap, error) {
	found, err := s.home.configMaps().Get(ctx, stateName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found, explain("get", "configmaps", s.home.namespace, stateName, err)
}

// replace writes the state, provided that the ConfigMap has not changed since old was read.
func (s *State) replace(ctx context.Context, old *corev1.ConfigMap, state []byte) error {
	next := &corev1.ConfigMap{ObjectMeta: s.home.meta(stateName)}
	if old != nil {
		next = old.DeepCopy()
	}
	next.Data = map[string]string{stateKey: string(state)}
	var err error
	verb := "update"
	if old == nil {
		verb = "create"
		next, err = s.home.configMaps().Create(ctx, next, metav1.CreateOptions{})
	} else {
		next, err = s.home.configMaps().Update(ctx, next, metav1.UpdateOptions{})
	}
	if err == nil {
		s.seen = next
	}
	return explain(verb, "configmaps", s.home.namespace, stateName, err)
}
