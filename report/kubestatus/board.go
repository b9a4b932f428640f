// Package kubestatus shows an installation's status inside its cluster: in a ConfigMap, in one DNSSync
// for each team, and in Events. Each is written only when it changes, and each fails alone.
package kubestatus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
)

const (
	product        = "zonegate"
	nameLabel      = "app.kubernetes.io/name"
	managedByLabel = "app.kubernetes.io/managed-by"
	requestTimeout = 15 * time.Second
)

func ourLabels() map[string]string {
	return map[string]string{nameLabel: product, managedByLabel: product}
}

func hasOurLabels(labels map[string]string) bool {
	return labels[nameLabel] == product && labels[managedByLabel] == product
}

// Board writes the status on the leader and reads it back on followers. It is safe for concurrent use.
type Board struct {
	namespace string
	log       *slog.Logger
	pace      pace

	configMaps coreclient.ConfigMapInterface
	dnsSyncs   dynamic.ResourceInterface
	reader     *reader
	// Each kind of Event has its own client and so its own rate limit: none waits for another.
	problems         recorder
	published, audit *queue

	configMapDue, dnsSyncsDue, problemsDue signal
}

// New returns a Board for the controller's namespace. Identity names this replica. It makes no request.
func New(config *rest.Config, namespace, identity string, log *slog.Logger) (*Board, error) {
	if config == nil || namespace == "" {
		return nil, errors.New("status in the cluster needs a connection and a namespace")
	}
	config = rest.CopyConfig(config)
	config.RateLimiter, config.QPS, config.Burst, config.Timeout = nil, 50, 100, requestTimeout
	// An outdated CRD draws a warning with every write; it is logged once instead.
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil

	custom, err := dynamic.NewForConfig(config)
	var core [4]*coreclient.CoreV1Client
	for i := 0; i < len(core) && err == nil; i++ {
		core[i], err = coreclient.NewForConfig(config)
	}
	if err != nil {
		return nil, fmt.Errorf("set up status in the cluster: %w", err)
	}
	configMaps := core[0].ConfigMaps(namespace)
	return &Board{
		namespace: namespace, log: log, pace: defaultPace,
		configMaps:   configMaps,
		dnsSyncs:     custom.Resource(dnsSyncResource).Namespace(namespace),
		reader:       &reader{client: configMaps, busy: make(chan struct{}, 1)},
		problems:     recorder{core[1], identity},
		published:    newQueue(recorder{core[2], identity}, maxPublished),
		audit:        newQueue(recorder{core[3], identity}, maxAudit),
		configMapDue: newSignal(), dnsSyncsDue: newSignal(), problemsDue: newSignal(),
	}, nil
}

// Run keeps the cluster's copy of the status current until ctx ends, and writes nothing after it returns.
// Only the leader runs it, once a term. The functions are called concurrently, and what they return is
// not modified: status leaves out the records, and records returns the first few, sorted, and their total.
func (b *Board) Run(ctx context.Context, status func() report.Status, records func(limit int) ([]report.Record, int), objects func() render.Cluster) {
	configMap := &configMapWriter{client: b.configMaps, status: status, records: records, tried: make(chan struct{})}
	dnsSyncs := &dnsSyncWriter{client: b.dnsSyncs, log: b.log, status: status, misfits: map[string]teamStatus{}}
	problems := &problemWriter{recorder: b.problems, log: b.log, status: status, objects: objects, reported: map[string]*history{}}
	outputs := []output{
		{name: "ConfigMap " + configMapName, due: b.configMapDue, gap: b.pace.configMapGap, pass: configMap.pass},
		{name: "DNSSync resources", due: b.dnsSyncsDue, gap: b.pace.gap, pass: dnsSyncs.pass},
		{name: "Events for problems", due: b.problemsDue, gap: b.pace.gap, pass: problems.pass},
		{name: "Events for published records", due: b.published.due, pass: b.passPublished},
		{name: "Events for applies", due: b.audit.due, pass: func(ctx context.Context, _ bool) (progress, error) {
			return b.passAudit(ctx, configMap)
		}},
	}
	var running sync.WaitGroup
	for _, o := range outputs {
		running.Go(func() { o.run(ctx, b.pace, b.log) })
	}
	running.Wait()
	b.published.drain()
	b.logUnrecorded(b.audit.drain()...)
}

// Changed says that the status may have changed. It never blocks.
func (b *Board) Changed() {
	b.configMapDue.raise()
	b.dnsSyncsDue.raise()
	b.problemsDue.raise()
}

// Applied queues the Events of one apply: one for the audit trail, and one for each applied change that
// comes from a cluster object. It never blocks, and does not keep tried.
func (b *Board) Applied(apply report.Apply, tried []reconcile.Change) {
	if audit := auditEvent(b.namespace, apply); !b.audit.push(audit) {
		b.logUnrecorded(audit)
	}
	for i := range tried {
		if published, ok := publishedEvent(&tried[i]); ok && !b.published.push(published) {
			b.log.Warn("too many Events are waiting: some published records get none", "zone", apply.Zone, "provider", apply.Provider)
			break
		}
	}
	b.Changed()
}

// Read returns the status that a leader last wrote, at most a second or two out of date.
// Callers share the result and must not modify it.
func (b *Board) Read(ctx context.Context) (report.Status, error) {
	return b.reader.read(ctx, b.pace.readCache)
}

// logUnrecorded keeps the audit trail whole where the cluster cannot.
func (b *Board) logUnrecorded(audit ...event) {
	for _, e := range audit {
		b.log.Warn("an apply could not be recorded as an Event", "at", e.time, "apply", e.message)
	}
}

// clip returns valid UTF-8, which the API server stores unchanged, of at most limit bytes.
func clip(text string, limit int) string {
	const ellipsis = "…"
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
