package forgehttp

import (
	"net/url"
	"strings"
	"sync/atomic"
)

// Home is the address of a repository's home page, once the forge has given it. The API is often reached by an address inside
// a cluster, which no browser can open. The zero Home knows no address. It is safe for concurrent use.
type Home struct {
	address atomic.Pointer[string]
}

// Learn keeps an address that the forge gives, without any user, query or fragment. It ignores one that is not http or https.
func (h *Home) Learn(address string) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return
	}
	clean := url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: strings.TrimRight(parsed.Path, "/")}
	h.address.Store(new(clean.String()))
}

// IsKnown reports whether an address has been learned.
func (h *Home) IsKnown() bool { return h.address.Load() != nil }

// Or returns the address that was learned last, or the guess if there is none.
func (h *Home) Or(guess string) string {
	if address := h.address.Load(); address != nil {
		return *address
	}
	return guess
}
