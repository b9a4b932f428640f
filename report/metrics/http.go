package metrics

import (
	"net/http"
	"time"
)

// Measure counts the requests to a listener. An answer of 400 or above is an error.
func (m *Metrics) Measure(listener string, next http.Handler) http.Handler {
	failures := m.http.errors.WithLabelValues(listener)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, answer := time.Now(), &statusWriter{ResponseWriter: w}
		next.ServeHTTP(answer, r)
		m.http.duration.WithLabelValues(listener).Observe(time.Since(start).Seconds())
		if answer.status >= http.StatusBadRequest {
			failures.Inc()
		}
	})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController reach the connection.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
