package kubestatus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
)

var dnsSyncResource = schema.GroupVersionResource{Group: "zonegate.io", Version: "v1alpha1", Resource: "dnssyncs"}

const installCRD = "apply deploy/base/dnssync-crd.yaml"

var errMisfit = errors.New("the DNSSync CRD is outdated: " + installCRD)

// dnsSync is a DNSSync as last seen.
type dnsSync struct {
	*unstructured.Unstructured
	status teamStatus
}

func newDNSSync(object *unstructured.Unstructured) dnsSync {
	d := dnsSync{Unstructured: object}
	fields, _ := object.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &d.status) != nil {
		d.status = teamStatus{} // to be overwritten
	}
	return d
}

// dnsSyncWriter keeps one DNSSync for each team, for one term.
type dnsSyncWriter struct {
	client dynamic.ResourceInterface
	log    *slog.Logger
	status func() report.Status
	// live has every DNSSync in the namespace, ours or not, by name.
	live map[string]dnsSync
	// misfits has the statuses that an outdated CRD pruned or refused. Sending them again would not help.
	misfits map[string]teamStatus
	// turn is the team at which the next pass resumes the writes that change only the commit.
	turn string

	warnedMisfit, warnedForeign bool
}

func (w *dnsSyncWriter) pass(ctx context.Context, recheck bool) (progress, error) {
	if recheck {
		if err := w.reread(ctx); err != nil {
			return idle, err
		}
	}
	did, err := w.catchUp(ctx)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) { // changed or deleted since it was last seen
		if err = w.reread(ctx); err == nil {
			return w.catchUp(ctx)
		}
	}
	return did, err
}

func (w *dnsSyncWriter) reread(ctx context.Context) error {
	list, err := w.client.List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("the DNSSync CRD is not installed: %s: %w", installCRD, err)
	}
	if err != nil {
		return err
	}
	before := w.live
	w.live = make(map[string]dnsSync, len(list.Items))
	for i := range list.Items {
		w.live[list.Items[i].GetName()] = newDNSSync(&list.Items[i])
	}
	for name := range w.misfits {
		if now, ok := w.live[name]; !ok || !hasOurLabels(now.GetLabels()) || now.GetResourceVersion() != before[name].GetResourceVersion() {
			delete(w.misfits, name)
		}
	}
	// Zonegate may not read the CRD. To learn whether it has been upgraded, one of the misfits is sent as a dry
	// run.
	for name, status := range w.misfits {
		if _, err := w.send(ctx, w.live[name], status, metav1.DryRunAll); err == nil {
			clear(w.misfits)
			w.warnedMisfit = false
		}
		break
	}
	return nil
}

func (w *dnsSyncWriter) catchUp(ctx context.Context) (progress, error) {
	status := w.status()
	stale, routine, gone := w.compare(status)
	// Each team takes its turn, also when commits come faster than they can be shown.
	turn, _ := slices.BinarySearchFunc(routine, w.turn, func(team report.Team, name string) int { return strings.Compare(team.Name, name) })
	routine = slices.Concat(routine[turn:], routine[:turn])
	if len(routine) > trickle {
		w.turn = routine[trickle].Name
	}
	stale = append(stale, routine[:min(len(routine), trickle)]...)
	for _, team := range stale[:min(len(stale), batch)] {
		if err := w.write(ctx, team, status.Commit); err != nil {
			return idle, err
		}
	}
	for _, d := range gone[:min(len(gone), batch)] {
		unchanged := &metav1.Preconditions{UID: new(d.GetUID()), ResourceVersion: new(d.GetResourceVersion())}
		if err := w.client.Delete(ctx, d.GetName(), metav1.DeleteOptions{Preconditions: unchanged}); err != nil {
			return idle, err
		}
		delete(w.live, d.GetName())
		delete(w.misfits, d.GetName())
	}
	switch most := max(len(stale), len(gone)); {
	case most > batch:
		return unfinished, nil
	case len(routine) > trickle:
		return trickling, nil
	case most > 0:
		return wrote, nil
	}
	return idle, nil
}

// compare returns the teams whose DNSSync is out of date, the most urgent first; those that lack only
// the commit; and the DNSSyncs to remove.
func (w *dnsSyncWriter) compare(status report.Status) (stale, routine []report.Team, gone []dnsSync) {
	var byUrgency [2][]report.Team
	wanted := make(map[string]bool, len(status.Teams))
	for _, team := range status.Teams {
		name := dnsSyncName(team.Name)
		wanted[name] = true
		live, exists := w.live[name]
		if !exists {
			byUrgency[1] = append(byUrgency[1], team)
			continue
		}
		if !hasOurLabels(live.GetLabels()) {
			if !w.warnedForeign {
				w.log.Warn("a team's DNSSync lacks Zonegate's labels and is left alone: delete it", "name", name)
			}
			w.warnedForeign = true
			continue
		}
		have := w.lastSent(live)
		switch want := newTeamStatus(team, status.Commit, live.GetGeneration(), have.Conditions); {
		case equality.Semantic.DeepEqual(want, have):
		case want.Health != have.Health:
			byUrgency[0] = append(byUrgency[0], team)
		case want.Strategy != have.Strategy || want.PlanID != have.PlanID || want.Records != have.Records || !slices.Equal(want.Reasons, have.Reasons):
			byUrgency[1] = append(byUrgency[1], team)
		default:
			routine = append(routine, team)
		}
	}
	// With no commit in force the teams are unknown, not gone.
	if status.Commit != "" && status.Omitted.Teams == 0 {
		for name, live := range w.live {
			if !wanted[name] && hasOurLabels(live.GetLabels()) && live.GetDeletionTimestamp() == nil {
				gone = append(gone, live)
			}
		}
	}
	return slices.Concat(byUrgency[:]...), routine, gone
}

func (w *dnsSyncWriter) lastSent(live dnsSync) teamStatus {
	if status, ok := w.misfits[live.GetName()]; ok {
		return status
	}
	return live.status
}

func (w *dnsSyncWriter) write(ctx context.Context, team report.Team, commit gitsync.Hash) error {
	name := dnsSyncName(team.Name)
	live, exists := w.live[name]
	if !exists {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(dnsSyncResource.GroupVersion().WithKind("DNSSync"))
		object.SetName(name)
		object.SetLabels(ourLabels())
		created, err := w.client.Create(ctx, object, metav1.CreateOptions{FieldManager: product})
		if err != nil {
			return err
		}
		live = newDNSSync(created)
	}
	want := newTeamStatus(team, commit, live.GetGeneration(), w.lastSent(live).Conditions)
	stored, err := w.send(ctx, live, want)
	w.live[name] = stored
	delete(w.misfits, name)
	if !errors.Is(err, errMisfit) {
		return err
	}
	if !w.warnedMisfit {
		w.log.Warn("DNSSync resources are incomplete", "error", err)
	}
	w.misfits[name], w.warnedMisfit = want, true
	return nil
}

// send writes a status, and returns the DNSSync as it then is, whatever the error.
func (w *dnsSyncWriter) send(ctx context.Context, live dnsSync, status teamStatus, dryRun ...string) (dnsSync, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	if err != nil {
		return live, err
	}
	object := live.DeepCopy()
	object.Object["status"] = fields
	object, err = w.client.UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: product, DryRun: dryRun})
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return live, fmt.Errorf("%w: %w", errMisfit, err)
	}
	if err != nil {
		return live, err
	}
	stored := newDNSSync(object)
	if !equality.Semantic.DeepEqual(object.Object["status"], fields) {
		err = errMisfit
	}
	return stored, err
}
