package main

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/zones/record"
)

// The headers of GET /explain.
const (
	// commitHeader names the commit in force, and readAtHeader says when the oldest of the listings was read.
	commitHeader = "Zonegate-Commit"
	readAtHeader = "Zonegate-Read-At"
	// completeHeader is "false" if what is live at some provider is not known.
	completeHeader = "Zonegate-Complete"
	// refusalHeader says why a replica has no answer.
	refusalHeader = "Zonegate-Refusal"
	// forwardedHeader marks a request that a follower has passed on, so that it is not passed on again.
	forwardedHeader = "Zonegate-Forwarded"
)

const forwardTimeout = 10 * time.Second

// explainHandler answers GET /explain from the leader's last passes, so no request reaches a provider. A follower has no
// listings, and passes the request on.
func (a *app) explainHandler(r *replica) http.Handler {
	toLeader := &http.Transport{
		DialContext:           (&net.Dialer{Timeout: forwardTimeout}).DialContext,
		ResponseHeaderTimeout: forwardTimeout,
		DisableKeepAlives:     true,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		name, err := record.ParseName(query.Get("name"))
		if err != nil {
			http.Error(w, "name must be a full name: "+err.Error(), http.StatusBadRequest)
			return
		}
		var as format
		if err := as.Set(cmp.Or(query.Get("format"), string(formatJSON))); err != nil {
			http.Error(w, "format: "+err.Error(), http.StatusBadRequest)
			return
		}
		if c := r.leading.Load(); c != nil {
			a.serveExplanation(w, name, as, c.Evidence(name))
		} else {
			r.forwardToLeader(w, request, toLeader)
		}
	})
}

func refuse(w http.ResponseWriter, reason string) {
	w.Header().Set(refusalHeader, reason)
	http.Error(w, reason, http.StatusServiceUnavailable)
}

func (a *app) serveExplanation(w http.ResponseWriter, name record.Name, as format, e controller.Evidence) {
	if e.Commit == "" {
		refuse(w, `the controller has no commit in force; "zonegate status" says why`)
		return
	}
	tree := treePlan{estate: e.Estate, plans: e.Plans, problems: e.Faults}
	if e.Zone != nil {
		tree.problems = slices.Concat(tree.problems, a.warningsAround(e.Zone, tree, e.Readings))
	}
	var body bytes.Buffer
	_ = writeExplanation(&body, as, reconcile.Explain(name, e.Estate, e.Sources, e.Readings, a.summarize(tree))) // a buffer takes it all

	header := w.Header()
	header.Set("Content-Type", "text/plain; charset=utf-8")
	if as == formatJSON {
		header.Set("Content-Type", "application/json")
	}
	header.Set(commitHeader, string(e.Commit))
	// A zone whose teams are all Disabled is never read.
	unread := e.Zone != nil && !e.Zone.Disabled() && slices.ContainsFunc(e.Readings, func(r reconcile.Reading) bool { return r.Unread })
	header.Set(completeHeader, strconv.FormatBool(!unread))
	if !e.ReadAt.IsZero() {
		header.Set(readAtHeader, e.ReadAt.UTC().Format(time.RFC3339))
	}
	_, _ = body.WriteTo(w) // it fails only if the client has gone
}

// forwardToLeader passes a request on to the address in the leader's status, provided that its writer still holds the Lease.
func (r *replica) forwardToLeader(w http.ResponseWriter, request *http.Request, transport http.RoundTripper) {
	const changing = "this replica does not lead, and no leader is ready; try again in a few seconds"
	if r.home == nil || request.Header.Get(forwardedHeader) != "" {
		refuse(w, changing)
		return
	}
	published, readErr := r.board.Read(request.Context())
	leader, err := r.home.Leader()
	if readErr != nil || err != nil || leader == "" || leader != published.Leader {
		refuse(w, changing)
		return
	}
	unreachable := fmt.Sprintf("this replica follows %s, and cannot reach its status listener; ask that replica", leader)
	if !published.LeaderAddress.IsValid() {
		refuse(w, unreachable)
		return
	}
	proxy := httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(&url.URL{Scheme: "http", Host: published.LeaderAddress.String()})
			p.Out.Header.Set(forwardedHeader, "true")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			r.options.Log.Warn("cannot pass a request on to the leader", "leader", leader, "error", err)
			refuse(w, unreachable)
		},
	}
	proxy.ServeHTTP(w, request)
}

// noteStatusListener keeps the address at which the other replicas reach this one. That of a listener on all addresses is $POD_IP.
func (r *replica) noteStatusListener(bound netip.AddrPort) {
	ip := bound.Addr().Unmap()
	if ip.IsUnspecified() {
		ip, _ = netip.ParseAddr(os.Getenv("POD_IP")) // without it, the address is not known
	}
	if r.home != nil && ip.IsValid() {
		r.address = netip.AddrPortFrom(ip, bound.Port())
	}
}
