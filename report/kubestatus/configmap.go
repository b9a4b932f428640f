package kubestatus

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/zonegate/zonegate/report"
)

const (
	configMapName = "zonegate-status"
	textKey       = "status"
	packedKey     = "status.json.gz"
)

// configMapWriter keeps the ConfigMap current for one term.
type configMapWriter struct {
	client  coreclient.ConfigMapInterface
	status  func() report.Status
	records func(limit int) ([]report.Record, int)
	packer  packer
	// live is the ConfigMap as last seen; nil if there was none.
	live atomic.Pointer[corev1.ConfigMap]
	// tried is closed after the first pass.
	tried     chan struct{}
	triedOnce sync.Once
}

func (w *configMapWriter) pass(ctx context.Context, recheck bool) (progress, error) {
	defer w.triedOnce.Do(func() { close(w.tried) })
	status := w.status()
	records, total := w.records(maxItems)
	status.Records, status.Omitted.Records = records, max(total-len(records), 0)
	status.Published = time.Now().UTC().Truncate(time.Second)
	status, packed, err := w.packer.pack(status)
	if err != nil {
		return idle, err
	}
	text := clip(report.StatusText(status, maxText), maxText)
	did, err := w.write(ctx, recheck, text, packed)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) { // changed or deleted since it was last seen
		return w.write(ctx, true, text, packed)
	}
	return did, err
}

func (w *configMapWriter) write(ctx context.Context, reread bool, text string, packed []byte) (progress, error) {
	if reread {
		found, err := w.client.Get(ctx, configMapName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			found = nil
		} else if err != nil {
			return idle, err
		}
		w.live.Store(found)
	}
	live, next := w.live.Load(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: configMapName}}
	if live != nil {
		if manager := live.Labels[managedByLabel]; manager != "" && manager != product {
			return idle, fmt.Errorf("it is managed by %q: delete it, and Zonegate will create its own", manager)
		}
		if hasOurLabels(live.Labels) && live.Data[textKey] == text && canStay(live.BinaryData[packedKey], packed) {
			return idle, nil
		}
		next = live.DeepCopy()
	}
	next.Labels = labels.Merge(next.Labels, ourLabels())
	next.Data, next.BinaryData = map[string]string{textKey: text}, map[string][]byte{packedKey: packed}
	var err error
	if live == nil {
		next, err = w.client.Create(ctx, next, metav1.CreateOptions{FieldManager: product})
	} else {
		next, err = w.client.Update(ctx, next, metav1.UpdateOptions{FieldManager: product})
	}
	if err != nil {
		return idle, err
	}
	w.live.Store(next)
	return wrote, nil
}

// uid returns the ConfigMap's UID, or "" if there is none. Early in a term it waits for the first pass.
func (w *configMapWriter) uid(ctx context.Context) types.UID {
	select {
	case <-ctx.Done():
	case <-w.tried:
	}
	if live := w.live.Load(); live != nil {
		return live.UID
	}
	return ""
}

// reader reads the ConfigMap for followers. It caches failures too, so that no number of visitors
// loads the API server.
type reader struct {
	client coreclient.ConfigMapInterface
	// busy guards the rest. Unlike a mutex, it lets a waiting caller give up.
	busy   chan struct{}
	at     time.Time
	status report.Status
	err    error
}

func (r *reader) read(ctx context.Context, maxAge time.Duration) (report.Status, error) {
	select {
	case r.busy <- struct{}{}:
		defer func() { <-r.busy }()
	case <-ctx.Done():
		return report.Status{}, ctx.Err()
	}
	if time.Since(r.at) >= maxAge {
		status, err := r.fetch(ctx)
		if ctx.Err() != nil {
			// The caller gave up, which says nothing about the ConfigMap, so the error is not cached.
			return status, err
		}
		r.at, r.status, r.err = time.Now(), status, err
	}
	return r.status, r.err
}

func (r *reader) fetch(ctx context.Context) (report.Status, error) {
	found, err := r.client.Get(ctx, configMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return report.Status{}, fmt.Errorf("no leader has written its status yet: %w", err)
	}
	if err != nil {
		return report.Status{}, fmt.Errorf("read the leader's status: %w", err)
	}
	status, err := unpack(found.BinaryData[packedKey])
	if err != nil {
		return status, fmt.Errorf("read %s in the ConfigMap %s: %w", packedKey, configMapName, err)
	}
	return markIfOld(status, time.Now()), nil
}
