// Package page serves an installation's status over HTTP, as a page and as JSON.
package page

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// Handler answers GET / and GET /raw. It never changes what status returns. If token is not nil, it is
// called for each request, which must carry its result as a Bearer token or as the Basic password. While
// it fails or returns "", every request is refused.
func Handler(status func(context.Context) report.Status, token func(context.Context) (string, error)) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, serve func(http.ResponseWriter, *http.Request, report.Status)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			header := w.Header()
			header.Set("Content-Security-Policy", policy)
			header.Set("Cache-Control", "no-store")
			header.Set("Referrer-Policy", "no-referrer")
			header.Set("X-Content-Type-Options", "nosniff")
			if token == nil || admit(w, r, token) {
				serve(w, r, status(r.Context()))
			}
		})
	}
	route("GET /{$}", servePage)
	route("GET /raw", serveRaw)
	return mux
}

// admit answers the request itself if it refuses it.
func admit(w http.ResponseWriter, r *http.Request, token func(context.Context) (string, error)) bool {
	want, err := token(r.Context())
	// The cause is not shown, because the visitor has not been authenticated.
	if err != nil || want == "" {
		http.Error(w, "The status token cannot be read, so the status is not served.", http.StatusServiceUnavailable)
		return false
	}
	_, given, _ := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(rest)
	}
	// Hashes are compared, so that the time taken does not tell the length either.
	givenSum, wantSum := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
	if subtle.ConstantTimeCompare(givenSum[:], wantSum[:]) == 1 {
		return true
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="Zonegate", charset="UTF-8"`)
	http.Error(w, "Give the status token as a Bearer token, or as the password with any user name.", http.StatusUnauthorized)
	return false
}

func serveRaw(w http.ResponseWriter, r *http.Request, s report.Status) {
	if text := r.URL.Query().Get("records"); text != "" {
		wanted, err := strconv.ParseBool(text)
		if err != nil {
			http.Error(w, "records must be true or false.", http.StatusBadRequest)
			return
		}
		if !wanted {
			s.Omitted.Records += len(s.Records)
			s.Records = nil
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = report.StatusJSON(w, s) // fails only if the client has gone
}

// servePage serves the overview or, with ?name=, the page of one name. Both are at one path, so that a proxy
// which passes on only / and /raw serves them.
func servePage(w http.ResponseWriter, r *http.Request, s report.Status) {
	query := r.URL.Query()
	if !query.Has("name") {
		number, _ := strconv.Atoi(query.Get("page")) // anything else is the first page
		serveTemplate(w, "overview.html", newOverview(s, parseFilter(query), number, time.Now()))
		return
	}
	name, err := record.ParseName(strings.TrimSpace(query.Get("name")))
	if err != nil {
		http.Error(w, "name must be a DNS name: "+report.Plain(err.Error())+".", http.StatusBadRequest)
		return
	}
	serveTemplate(w, "name.html", newNamePage(s, name, time.Now()))
}

func serveTemplate[View any](w http.ResponseWriter, template string, view View) {
	var body bytes.Buffer
	if err := templates().ExecuteTemplate(&body, template, view); err != nil {
		http.Error(w, "The page cannot be rendered: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = body.WriteTo(w)
}
