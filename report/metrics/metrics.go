// Package metrics is the controller's Prometheus metrics. No label grows with the number of records.
package metrics

import (
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

const namespace = "zonegate"

// Metrics contains one process's metrics. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	updates, updateFailures, drift, wanChanges, wanFailures *prometheus.CounterVec
	updateDuration, reviewDuration                          *prometheus.HistogramVec
	lastUpdate, lastSync, inSync, wanIP, teamHealth, held   *prometheus.GaugeVec
	leader, waiting, wanDetected                            *prometheus.GaugeVec
	sourcesGone, pinExpiry                                  *prometheus.GaugeVec
	notifications, wanCacheReads, wanFallbacks              *prometheus.CounterVec
	git, forge, http, provider                              calls

	mu sync.Mutex
	// teams are those of the last summary.
	teams map[string]bool
	// pinned has the teams that have a pinExpiry.
	pinned map[string]bool
	// cachedAt says, by IP family, when a WAN address that was just read from the cache was detected.
	cachedAt map[string]time.Time
}

// calls measures the requests to one kind of service.
type calls struct {
	duration *prometheus.HistogramVec
	errors   *prometheus.CounterVec
}

func (c calls) observe(took time.Duration, err error, labels ...string) {
	c.duration.WithLabelValues(labels...).Observe(took.Seconds())
	if failures := c.errors.WithLabelValues(labels...); err != nil {
		failures.Inc()
	}
}

// New returns the metrics in a registry of their own.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), cachedAt: map[string]time.Time{}}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.updates = m.counter("dns_updates_total", "Record sets changed.", "provider", "action")
	m.updateFailures = m.counter("dns_update_failures_total", "Changes to record sets that failed.", "provider")
	m.drift = m.counter("drift_repairs_total", "Record sets restored after someone else changed them.", "provider")
	m.updateDuration = m.histogram("dns_update_duration_seconds", "Time to apply one zone's changes and read it back.", "provider")
	m.reviewDuration = m.histogram("pull_request_plan_duration_seconds", "Time to plan one pull request.")
	m.lastUpdate = m.gauge("last_dns_update_timestamp_seconds", "When a record set was last changed.")
	m.lastSync = m.gauge("last_sync_timestamp_seconds", "When a zone was last read and reconciled with no failed call.")
	m.inSync = m.gauge("state_in_sync", "1 if every team is Ready and there is no error.")
	m.teamHealth = m.gauge("team_health", "1 for each team's current health, 0 for the others.", "team", "health")
	m.held = m.gauge("held_changes", "Changes that wait for approval.", "team")
	m.sourcesGone = m.gauge("sources_gone", "Names that follow a cluster object which is gone.", "team")
	m.pinExpiry = m.gauge("pin_expiry_timestamp_seconds", "When the first of a team's pins expires.", "team")
	m.notifications = m.counter("notifications_total", "Notifications that were sent or given up.", "result")
	m.wanIP = m.gauge("current_wan_ip_info", "The WAN address in use.", "family", "ip")
	m.wanChanges = m.counter("wan_ip_changes_total", "Changes of the WAN address.", "family")
	m.wanFailures = m.counter("wan_ip_failures_total", "Detections of the WAN address that found no quorum.", "family")
	m.wanDetected = m.gauge("wan_ip_detected_timestamp_seconds", "When the WAN address in use was last detected.", "family")
	m.wanCacheReads = m.counter("wan_ip_cache_reads_total", "Reads of the published WAN address by a new leader.", "result")
	m.wanFallbacks = m.counter("wan_ip_cache_fallbacks_total", "Detections made because the published WAN address could not be used.")
	m.waiting = m.gauge("objects_waiting_for_address", "Objects that records follow, and that have no address yet.")
	m.leader = m.gauge("leader", "1 on the replica that does the work, 0 on the others.")
	m.leader.WithLabelValues()
	m.forge = m.calls("forge", "requests to the forge", "method")
	m.http = m.calls("http", "requests to Zonegate's listeners", "listener")
	m.git = m.calls("git", "Git fetches", "operation")
	m.provider = m.calls("provider", "provider calls", "provider", "operation")
	return m
}

func (m *Metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	vec := prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	m.registry.MustRegister(vec)
	return vec
}

func (m *Metrics) gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	vec := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, labels)
	m.registry.MustRegister(vec)
	return vec
}

func (m *Metrics) histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	buckets := []float64{.01, .05, .1, .25, .5, 1, 2.5, 10, 60}
	vec := prometheus.NewHistogramVec(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}, labels)
	m.registry.MustRegister(vec)
	return vec
}

func (m *Metrics) calls(prefix, what string, labels ...string) calls {
	return calls{
		m.histogram(prefix+"_request_duration_seconds", "Time taken by "+what+".", labels...),
		m.counter(prefix+"_request_errors_total", "Failed "+what+".", labels...),
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// GitCall counts a fetch.
func (m *Metrics) GitCall(operation string, took time.Duration, err error) {
	m.git.observe(took, err, operation)
}

// ProviderCall counts a call to a provider.
func (m *Metrics) ProviderCall(provider, operation string, took time.Duration, err error) {
	m.provider.observe(took, err, provider, operation)
	m.updateFailures.WithLabelValues(provider) // so that the first failure is an increase
}

// Applied counts the changes that one apply tried.
func (m *Metrics) Applied(provider string, changes []reconcile.Change, took time.Duration) {
	m.updateDuration.WithLabelValues(provider).Observe(took.Seconds())
	for i := range changes {
		change := &changes[i]
		if change.Outcome != reconcile.Applied {
			m.updateFailures.WithLabelValues(provider).Inc()
			continue
		}
		m.updates.WithLabelValues(provider, string(change.Action)).Inc()
		m.lastUpdate.WithLabelValues().SetToCurrentTime()
		if change.Drift {
			m.drift.WithLabelValues(provider).Inc()
		}
	}
}

// Synced notes that a zone was read and reconciled.
func (m *Metrics) Synced() { m.lastSync.WithLabelValues().SetToCurrentTime() }

// Reviewed counts the plan of a pull request.
func (m *Metrics) Reviewed(took time.Duration) {
	m.reviewDuration.WithLabelValues().Observe(took.Seconds())
}

// WANDetected notes a detected address, and the one known before, which may be invalid.
func (m *Metrics) WANDetected(family string, before, after netip.Addr) {
	if before != after {
		m.wanIP.DeletePartialMatch(prometheus.Labels{"family": family})
	}
	m.wanIP.WithLabelValues(family, after.String()).Set(1)
	m.mu.Lock()
	detected, cached := m.cachedAt[family]
	delete(m.cachedAt, family)
	m.mu.Unlock()
	if !cached {
		detected = time.Now()
	}
	m.wanDetected.WithLabelValues(family).Set(float64(detected.Unix()))
	if changes := m.wanChanges.WithLabelValues(family); before.IsValid() && before != after {
		changes.Inc()
	}
}

// WANFailed counts a failed detection.
func (m *Metrics) WANFailed(family string) { m.wanFailures.WithLabelValues(family).Inc() }

// WANDropped notes that no record follows the address any more.
func (m *Metrics) WANDropped(family string) {
	m.wanIP.DeletePartialMatch(prometheus.Labels{"family": family})
	m.wanDetected.DeleteLabelValues(family)
}

// WANCacheRead counts a read of the published WAN address. Any result but "hit" falls back to detection.
func (m *Metrics) WANCacheRead(family, result string, detectedAt time.Time) {
	m.wanCacheReads.WithLabelValues(result).Inc()
	if fallbacks := m.wanFallbacks.WithLabelValues(); result != "hit" {
		fallbacks.Inc()
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cachedAt[family] = detectedAt
}

// ForgeCall counts a request to the forge.
func (m *Metrics) ForgeCall(method string, took time.Duration, err error) {
	m.forge.observe(took, err, method)
}

// SetLeader says whether this replica leads. On a replica that does not, it also removes the gauges that only a
// leader can know.
func (m *Metrics) SetLeader(leading bool) {
	m.leader.WithLabelValues().Set(oneIf(leading))
	if leading {
		return
	}
	for _, gauge := range []*prometheus.GaugeVec{m.lastUpdate, m.lastSync, m.inSync, m.wanIP, m.wanDetected, m.teamHealth, m.held, m.sourcesGone, m.pinExpiry, m.waiting} {
		gauge.Reset()
	}
}

// SetWaiting sets how many objects have no address yet.
func (m *Metrics) SetWaiting(objects int) { m.waiting.WithLabelValues().Set(float64(objects)) }

// SetSummary sets the gauges that describe the teams.
func (m *Metrics) SetSummary(summary reconcile.Summary) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Only the teams that are gone are removed. Resetting the gauges would let a scrape miss a team that stays.
	gone := m.teams
	m.teams = map[string]bool{}
	inSync := !record.HasErrors(summary.Problems)
	sourceless := namesWithoutSource(summary.Problems)
	for _, team := range summary.Teams {
		m.teams[team.Name] = true
		delete(gone, team.Name)
		inSync = inSync && team.Health == reconcile.Ready
		m.held.WithLabelValues(team.Name).Set(float64(team.Held))
		m.sourcesGone.WithLabelValues(team.Name).Set(float64(len(sourceless[team.Name])))
		for _, health := range []reconcile.Health{reconcile.Ready, reconcile.Pending, reconcile.Degraded} {
			m.teamHealth.WithLabelValues(team.Name, string(health)).Set(oneIf(team.Health == health))
		}
	}
	for name := range gone {
		m.teamHealth.DeletePartialMatch(prometheus.Labels{"team": name})
		m.held.DeleteLabelValues(name)
		m.sourcesGone.DeleteLabelValues(name)
	}
	m.inSync.WithLabelValues().Set(oneIf(inSync))
}

// namesWithoutSource returns each team's names that follow an object which is gone.
func namesWithoutSource(problems []record.Problem) map[string]map[record.Name]bool {
	names := map[string]map[record.Name]bool{}
	for _, problem := range problems {
		if problem.Cause != record.CauseObjectGone {
			continue
		}
		if names[problem.Team] == nil {
			names[problem.Team] = map[record.Name]bool{}
		}
		names[problem.Team][problem.Name] = true
	}
	return names
}

// SetPins sets when each team's first pin expires. A pin that cannot be read never does.
func (m *Metrics) SetPins(pins map[string][]reconcile.Pin) {
	m.mu.Lock()
	defer m.mu.Unlock()
	gone := m.pinned
	m.pinned = map[string]bool{}
	for team, list := range pins {
		var first time.Time
		for _, pin := range list {
			if !pin.Until.IsZero() && (first.IsZero() || pin.Until.Before(first)) {
				first = pin.Until
			}
		}
		if !first.IsZero() {
			m.pinExpiry.WithLabelValues(team).Set(float64(first.Unix()))
			m.pinned[team] = true
			delete(gone, team)
		}
	}
	for team := range gone {
		m.pinExpiry.DeleteLabelValues(team)
	}
}

// Notified counts a notification that was delivered or, with an error, given up.
func (m *Metrics) Notified(err error) {
	result := "sent"
	if err != nil {
		result = "dropped"
	}
	m.notifications.WithLabelValues(result).Inc()
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
