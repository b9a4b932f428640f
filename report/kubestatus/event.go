package kubestatus

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// event is an Event yet to be written. Its id decides its name, so that sending it twice makes one.
type event struct {
	id                    string
	about                 corev1.ObjectReference
	kind, reason, message string
	time                  time.Time
}

func reference(object *render.Object) (corev1.ObjectReference, bool) {
	if object == nil || object.Ref.Cluster != zones.Home { // other clusters are only read
		return corev1.ObjectReference{}, false
	}
	info := object.Ref.Kind.Info()
	if info.Kind == "" {
		return corev1.ObjectReference{}, false
	}
	return corev1.ObjectReference{
		APIVersion: path.Join(info.Groups[0], info.Versions[0]), Kind: info.APIKind,
		Namespace: object.Ref.Namespace, Name: object.Ref.Name, UID: types.UID(object.UID),
	}, true
}

// find returns the object that ref names as kind/namespace/name, or nil.
func find(cluster render.Cluster, ref string) *render.Object {
	kindName, rest, _ := strings.Cut(ref, "/")
	namespace, name, namespaced := strings.Cut(rest, "/")
	if !namespaced {
		namespace, name = "", rest
	}
	for kind, listing := range cluster {
		if !strings.EqualFold(string(kind), kindName) {
			continue
		}
		objects := listing.Namespaces[namespace]
		if at, ok := slices.BinarySearchFunc(objects, name, func(o *render.Object, name string) int { return strings.Compare(o.Ref.Name, name) }); ok {
			return objects[at]
		}
	}
	return nil
}

func auditEvent(namespace string, apply report.Apply) event {
	e := event{
		id: rand.Text(), kind: corev1.EventTypeNormal, reason: "Applied", time: apply.Time,
		about: corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: configMapName},
	}
	text := fmt.Sprintf("%s at %s: %d created, %d updated, %d deleted, %d adopted",
		apply.Zone, apply.Provider, apply.Created, apply.Updated, apply.Deleted, apply.Adopted)
	if apply.Failed > 0 {
		e.kind, e.reason = corev1.EventTypeWarning, "ApplyFailed"
		text += fmt.Sprintf(", %d failed", apply.Failed)
	}
	if apply.Drift > 0 {
		text += fmt.Sprintf(" (%d to undo drift)", apply.Drift)
	}
	text += "; commit " + string(apply.Commit)
	if apply.Pull > 0 {
		text += ", pull request " + apply.PullReference()
	}
	e.message = clip(text+"; teams: "+strings.Join(apply.Teams, ", ")+causeAndChanges(apply), maxMessage)
	return e
}

func publishedEvent(change *reconcile.Change) (event, bool) {
	about, ok := reference(change.Object)
	if !ok || change.Outcome != reconcile.Applied || change.After == nil {
		return event{}, false
	}
	text := fmt.Sprintf("%s %s is published at %s with TTL %d: %s",
		change.Name, change.Type, change.Provider, change.After.TTL, strings.Join(change.After.ShownValues(), ", "))
	return event{
		id: rand.Text(), about: about, kind: corev1.EventTypeNormal, reason: "Published", message: clip(text, maxMessage), time: time.Now(),
	}, true
}

// problemEvent returns an event whose id is the same on every replica.
func problemEvent(problem record.Problem, cluster render.Cluster) (event, bool) {
	about, ok := reference(find(cluster, problem.Object))
	if !ok {
		return event{}, false
	}
	e := event{about: about, message: clip(problem.Message, maxMessage), time: time.Now()}
	e.kind, e.reason = classify(problem)
	e.id = string(about.UID) + " " + e.reason + " " + e.message
	return e, true
}

// classify returns a problem's Event type and reason, which is mostly its code in camel case.
// Two causes have a reason of their own.
func classify(problem record.Problem) (kind, reason string) {
	switch problem.Cause {
	case record.CauseNoAddress:
		return corev1.EventTypeNormal, "WaitingForAddress"
	case record.CauseBadTTL:
		return corev1.EventTypeWarning, "BadTTL"
	}
	for word := range strings.FieldsFuncSeq(string(problem.Code), func(r rune) bool { return r == '-' }) {
		reason += strings.ToUpper(word[:1]) + word[1:]
	}
	return corev1.EventTypeWarning, reason
}

// recorder writes Events directly, as client-go's recorder merges similar ones and drops frequent ones.
type recorder struct {
	client   coreclient.EventsGetter
	identity string
}

// record creates the Event. If it exists, it is left alone unless count says that it has recurred.
func (r recorder) record(ctx context.Context, e event, count int32) error {
	namespace := e.about.Namespace
	if namespace == "" {
		namespace = metav1.NamespaceDefault // where Events on cluster-wide objects go
	}
	sum := sha256.Sum256([]byte(e.id))
	name, at := fmt.Sprintf("%s.%x", stem(e.about.Name), sum[:10]), metav1.NewTime(e.time)
	events := r.client.Events(namespace)
	_, err := events.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: ourLabels()},
		InvolvedObject: e.about, Type: e.kind, Reason: e.reason, Message: e.message,
		FirstTimestamp: at, LastTimestamp: at, Count: 1,
		Source: corev1.EventSource{Component: product}, ReportingController: product, ReportingInstance: r.identity,
	}, metav1.CreateOptions{FieldManager: product})
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	if count == 1 {
		return nil
	}
	patch := fmt.Appendf(nil, `{"count":%d,"lastTimestamp":%q}`, count, at.UTC().Format(time.RFC3339))
	_, err = events.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: product})
	return err
}

// refused reports whether the API server works but will not take this Event, as in a namespace that is
// being deleted or is over its quota. Such an Event must not delay those behind it.
func refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// refusals logs the first refusal, and the next only after an hour without any.
type refusals struct{ last time.Time }

func (r *refusals) note(log *slog.Logger, e event, err error) {
	if time.Since(r.last) > time.Hour {
		log.Warn("the cluster refuses an Event", "reason", e.reason, "namespace", e.about.Namespace, "error", err)
	}
	r.last = time.Now()
}
