//go:build linux

package main

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/zonegate/zonegate/reconcile/provider/cloudflare/cloudflaretest"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
)

// host is the running stand-in of a hosted provider.
type host struct {
	// kind is the provider's type in the configuration.
	kind, url, token string
	// requests counts all so far, the refused ones too.
	requests func() int
	// addresses returns the A records that a zone has for a label.
	addresses func(zone, label string) []string
}

// hostService starts a stand-in with empty zones, which is stopped with c.
type hostService func(c *cleanup, zones ...string) host

func newGandi(c *cleanup, zones ...string) host {
	const token = "gandi-bench-token"
	server := ganditest.NewServer(ganditest.Options{Token: token, Zones: zones})
	c.atStop(server.Close)
	return host{
		kind: "gandi", url: server.URL, token: token,
		requests: func() int { return len(server.Requests()) },
		addresses: func(zone, label string) (values []string) {
			for _, set := range server.Records(zone) {
				if set.Name == label && set.Type == "A" {
					values = append(values, set.Values...)
				}
			}
			return values
		},
	}
}

func newCloudflare(c *cleanup, zones ...string) host {
	server, stop := cloudflaretest.Launch(zones...)
	c.atStop(stop)
	var requests atomic.Int64
	server.Intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		requests.Add(1)
		serve.ServeHTTP(w, r)
	}
	return host{
		kind: "cloudflare", url: server.URL, token: cloudflaretest.Token,
		requests: func() int { return int(requests.Load()) },
		addresses: func(zone, label string) (values []string) {
			for _, r := range server.Records(zone) {
				if r.Name == label+"."+zone && r.Type == "A" {
					values = append(values, r.Content)
				}
			}
			return values
		},
	}
}

func (h host) holds(zone, label, address string) bool {
	return slices.Equal(h.addresses(zone, label), []string{address})
}

// providers is the configuration's section with the provider "host", and any further keys of it.
func (h host) providers(tokenFile, more string) string {
	return fmt.Sprintf("providers:\n  host:\n    type: %s\n    url: %q\n    token: {file: %q}\n    %s\n", h.kind, h.url, tokenFile, more)
}
