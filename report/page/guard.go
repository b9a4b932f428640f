package page

import (
	"context"
	"net/http"
)

// Guard puts another read-only route behind the token, as Handler does with its own.
func Guard(route http.Handler, token func(context.Context) (string, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if token == nil || admit(w, r, token) {
			route.ServeHTTP(w, r)
		}
	})
}
