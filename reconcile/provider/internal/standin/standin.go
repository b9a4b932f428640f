// Package standin has what stand-ins for JSON APIs share: a loopback server whose requests a test can
// count and intercept.
package standin

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Front is the HTTP side of a stand-in. Its methods are safe for concurrent use.
type Front struct {
	// URL is the scheme and host.
	URL string

	http *httptest.Server
	api  http.Handler

	mu          sync.Mutex
	methods     []string
	interceptor Interceptor
}

// Start serves api on a loopback port. The caller closes it.
func Start(api http.Handler) *Front {
	f := &Front{api: api}
	f.http = httptest.NewServer(http.HandlerFunc(f.serve))
	f.URL = f.http.URL
	return f
}

// Interceptor stands before the server. It may answer by itself, pass the request on to next, and call
// the stand-in's methods.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Close stops the server.
func (f *Front) Close() { f.http.Close() }

// Intercept replaces the interceptor; nil removes it.
func (f *Front) Intercept(interceptor Interceptor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.interceptor = interceptor
}

// Methods returns the method of each request since it was last called, refused ones included.
func (f *Front) Methods() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	methods := f.methods
	f.methods = nil
	return methods
}

func (f *Front) serve(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.methods = append(f.methods, r.Method)
	interceptor := f.interceptor
	f.mu.Unlock()
	if interceptor == nil {
		f.api.ServeHTTP(w, r)
	} else {
		interceptor(w, r, f.api)
	}
}

// Decode reports whether the body is declared as JSON and fits into, with no unknown field.
func Decode(r *http.Request, into any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return r.Header.Get("Content-Type") == "application/json" && decoder.Decode(into) == nil
}

// Reply answers with JSON.
func Reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
