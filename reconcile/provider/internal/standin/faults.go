package standin

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
)

// On gives the matching requests to fault, from number first to number last. The pattern is matched
// against the method, a space and the URL.
func On(pattern string, first, last int32, fault Interceptor) Interceptor {
	var count atomic.Int32
	matcher := regexp.MustCompile(pattern)
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matcher.MatchString(r.Method + " " + r.URL.String()) {
			if n := count.Add(1); n >= first && n <= last {
				fault(w, r, next)
				return
			}
		}
		next.ServeHTTP(w, r)
	}
}

// Answer replies without carrying the request out.
func Answer(status int, body string) Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// LoseAnswer carries the request out and then drops the connection.
func LoseAnswer(_ http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}
