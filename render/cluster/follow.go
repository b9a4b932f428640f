package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

const (
	minBackoff = 200 * time.Millisecond
	maxBackoff = 3 * time.Second
	// answerTimeout bounds the wait for one page of a listing, and for a watch to open.
	answerTimeout = 30 * time.Second
)

// follow keeps f current until it is stopped. It does the retrying itself, because a reflector left to
// do so hides failures and backs off for up to a minute.
func follow(f *groupFeed, k kind, client *client) {
	fresh := wait.Backoff{Duration: minBackoff, Factor: 2, Jitter: 0.25, Cap: maxBackoff, Steps: math.MaxInt}
	backoff := fresh
	for {
		began := time.Now()
		if err := followAnyVersion(f, k, client); err != nil {
			f.setErr(err)
		}
		if time.Since(began) > time.Minute {
			backoff = fresh
		}
		select {
		case <-f.ctx.Done():
			return
		case <-time.After(backoff.Step()):
		}
	}
}

// smallObjectsPerPage replaces the usual 500 for the kinds that are small and many. For each page, etcd counts all the
// objects that remain, so that 10,000 of them in pages of 500 cost it twice as much.
const smallObjectsPerPage = 2000

// listAndWatch runs a reflector up to its first failure. Nil means only that a new listing is needed.
func listAndWatch(f *groupFeed, k kind, client *client) error {
	ctx, abort := withAbort(f.ctx)
	defer abort(nil)
	a := &attempt{feed: f, kind: k, client: client, abort: abort}
	reflector := cache.NewReflectorWithOptions(a, &unstructured.Unstructured{}, a, cache.ReflectorOptions{Name: string(k.Kind)})
	if k.Kind == zones.Ingress || k.Kind == zones.Service {
		reflector.WatchListPageSize = smallObjectsPerPage
	}
	err := reflector.ListAndWatchWithContext(ctx)
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	switch {
	case err == nil:
		return nil
	case !a.listed:
		return explain(k, "list", err)
	case a.watched && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)):
		return nil // routine: the server has forgotten where the watch was
	default:
		return explain(k, "watch", err)
	}
}

// attempt is one reflector's source and store. It sits between the two so as to see every failure.
type attempt struct {
	feed   *groupFeed
	kind   kind
	client *client
	abort  context.CancelCauseFunc

	listed, watched bool
}

// IsWatchListSemanticsUnSupported makes the reflector use a plain list and watch, which every server has.
func (a *attempt) IsWatchListSemanticsUnSupported() bool { return true }

func (a *attempt) List(options metav1.ListOptions) (runtime.Object, error) {
	return a.ListWithContext(a.feed.ctx, options)
}

func (a *attempt) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return a.WatchWithContext(a.feed.ctx, options)
}

// ListWithContext returns one page, already trimmed, so that whole objects never pile up.
func (a *attempt) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	defer a.abortAfter(answerTimeout).Stop()
	// The reflector would accept any server's cache, however old, and an object missing there looks deleted.
	options.ResourceVersion = ""
	page, err := a.client.list(ctx, a.kind, options)
	if err != nil {
		return nil, err
	}
	if err := checkDefinition(ctx, a.client, a.kind); err != nil {
		return nil, err
	}
	return page, nil
}

// WatchWithContext makes the kind known: a listing alone would go stale unnoticed.
func (a *attempt) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	opening := a.abortAfter(answerTimeout)
	events, err := a.client.Resource(a.kind.resource).Watch(ctx, options)
	opening.Stop()
	if err != nil {
		a.abort(err)
	}
	if ctx.Err() != nil {
		if events != nil {
			events.Stop()
		}
		return nil, context.Cause(ctx)
	}
	a.watched = true
	a.feed.setErr(nil)

	// The server ends each watch at the time asked for. One that outlasts it is on a dead connection.
	overdue := a.abortAfter(time.Duration(*options.TimeoutSeconds)*time.Second + answerTimeout)
	relayed := make(chan watch.Event)
	proxy := watch.NewProxyWatcher(relayed)
	go func() {
		defer close(relayed)
		defer overdue.Stop()
		defer events.Stop()
		for event := range events.ResultChan() { // ends with ctx at the latest
			if event.Type == watch.Error {
				a.abort(apierrors.FromObject(event.Object))
				return
			}
			if event.Type == watch.Deleted {
				if err := checkDefinition(ctx, a.client, a.kind); err != nil {
					a.abort(err)
					return
				}
			}
			select {
			case relayed <- event:
			case <-proxy.StopChan():
				return
			}
		}
	}()
	return proxy, nil
}

func (a *attempt) abortAfter(limit time.Duration) *time.Timer {
	return time.AfterFunc(limit, func() { a.abort(errors.New("the API server did not answer in time")) })
}

// Replace is given a whole listing, after its last page.
func (a *attempt) Replace(items []any, _ string) error {
	objects := make([]*render.Object, len(items))
	for i, item := range items {
		listed, ok := item.(*listItem)
		if !ok {
			return fmt.Errorf("unexpected %T in a listing", item)
		}
		objects[i] = listed.object
		a.feed.seen(listed.object)
	}
	a.feed.replace(objects)
	a.listed = true
	return nil
}

func (a *attempt) Add(item any) error    { return a.apply(item, (*index).put) }
func (a *attempt) Update(item any) error { return a.apply(item, (*index).put) }
func (a *attempt) Delete(item any) error { return a.apply(item, (*index).remove) }
func (a *attempt) Resync() error         { return nil }

func (a *attempt) apply(item any, write func(*index, *render.Object) bool) error {
	whole, ok := item.(*unstructured.Unstructured)
	if !ok {
		return fmt.Errorf("unexpected %T in a watch", item)
	}
	object := a.kind.convert(whole.Object)
	a.feed.seen(object)
	a.feed.change(write, object)
	return nil
}

// listItem carries a trimmed object through the reflector's pager.
type listItem struct {
	metav1.TypeMeta
	object *render.Object
}

func (i *listItem) DeepCopyObject() runtime.Object { return &listItem{object: i.object} }
