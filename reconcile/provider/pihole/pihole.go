// Package pihole is the provider for the local DNS records of Pi-hole 6. It has been tested only against package
// piholetest.
//
// Pi-hole keeps two lists of lines, dns.hosts and dns.cnameRecords. A Write reads them, edits them, and sends those
// that changed in one request. That is all or nothing, and restarts the resolver once if a CNAME changed and otherwise
// not at all. There is no precondition, so what someone else saves between the two requests is lost.
package pihole

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/overlay"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// maxRequest is the largest body that Pi-hole reads.
	maxRequest = 64<<10 - 2
	// maxEdits is more than fit in a request, so that a plan takes one Write.
	maxEdits = 10_000
	// defaultBackoff makes the retries of one call span 15 seconds, which outlasts a restart.
	defaultBackoff = time.Second
)

// Options configures a Provider.
type Options struct {
	// URL is the scheme and host of the web interface.
	URL string
	// Password is that of the web interface, or an app password. It is nil for a Pi-hole that has none.
	Password provider.Credential
	// Backoff is the wait before the first retry. The default is a second.
	Backoff time.Duration
}

// Provider reads and writes the local records of one Pi-hole.
type Provider struct {
	session *session
}

var (
	_ provider.Provider = (*Provider)(nil)
	_ provider.Closer   = (*Provider)(nil)
)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	s, err := newSession(options)
	if err != nil {
		return nil, err
	}
	return &Provider{session: s}, nil
}

// Limits implements provider.Reader.
func (*Provider) Limits() provider.Limits {
	limits := overlay.Limits()
	limits.NeedsLocalTarget = true
	limits.Batch = provider.Batch{Budget: maxEdits}
	limits.Rule = func(_ record.Name, set *record.Set) error {
		switch {
		case set.Name.IsWildcard():
			return errors.New("has no wildcards")
		case set.Type != record.CNAME && !isHostName(set.Name):
			return errors.New(`takes addresses only for names of letters, digits, "-" and "_"`)
		}
		return nil
	}
	return limits
}

// Read implements provider.Reader. Pi-hole has no zones, so none is ever missing.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	var live lists
	err := p.session.use(ctx, func() (err error) {
		live, err = p.fetch(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Collect(maps.Values(overlay.Sets(zone, live.entries()))), nil
}

// Write implements provider.Provider.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if err := writeset.Check(zone, new(p.Limits()), edits); err != nil {
		return err
	}
	edits = overlay.AsStored(edits)
	sent := false
	return p.session.use(ctx, func() error {
		live, err := p.fetch(ctx)
		if err != nil {
			return err
		}
		sets := overlay.Sets(zone, live.entries())
		if sent && areMade(sets, edits) {
			return nil // only the answer was lost, as it can be in a restart
		}
		if err := writeset.Apply(sets, edits); err != nil {
			return err
		}
		sent = true
		return p.save(ctx, live, live.edited(edits))
	})
}

// Close implements provider.Closer. It ends the session, of which Pi-hole has only 16.
func (p *Provider) Close(ctx context.Context) error { return p.session.end(ctx) }

func areMade(sets map[record.Key]record.Set, edits []provider.Edit) bool {
	return !slices.ContainsFunc(edits, func(edit provider.Edit) bool {
		return !slices.Equal(sets[edit.Key()].Values, overlay.Values(edit.After))
	})
}

// document is the part of Pi-hole's configuration that is read and written.
type document struct {
	Config struct {
		DNS lists `json:"dns"`
	} `json:"config"`
}

func (p *Provider) fetch(ctx context.Context) (lists, error) {
	var answer document
	if err := p.session.send(ctx, httpapi.Request{Method: http.MethodGet, Path: "/config/dns", Into: &answer}); err != nil {
		return lists{}, err
	}
	live := answer.Config.DNS
	if live.Hosts == nil || live.CNAMEs == nil {
		return lists{}, fmt.Errorf("%w: the answer lacks dns.hosts or dns.cnameRecords; check that the URL is that of a Pi-hole 6", provider.ErrUnavailable)
	}
	return live, nil
}

// save sends only the lists that changed, so that it cannot undo another writer's change to the other.
func (p *Provider) save(ctx context.Context, before, after lists) error {
	var patch document
	if !slices.Equal(before.Hosts, after.Hosts) {
		patch.Config.DNS.Hosts = after.Hosts
	}
	if !slices.Equal(before.CNAMEs, after.CNAMEs) {
		patch.Config.DNS.CNAMEs = after.CNAMEs
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return fmt.Errorf("%w: %w", provider.ErrRefused, err)
	}
	if len(body) > maxRequest {
		return fmt.Errorf("%w: Pi-hole takes 64 KiB of local records in a request, and they would be %d bytes", provider.ErrZoneFull, len(body))
	}
	err = p.session.send(ctx, httpapi.Request{Method: http.MethodPatch, Path: "/config", Body: json.RawMessage(body)})
	switch {
	case httpapi.Status(err) == http.StatusForbidden:
		return fmt.Errorf("%w; to write with an app password, turn on webserver.api.app_sudo in Pi-hole's settings, and keep misc.readOnly off", err)
	case httpapi.HasCode(err, hostsKey):
		return fmt.Errorf("%w; take FTLCONF_dns_hosts out of Pi-hole's environment", err)
	case httpapi.HasCode(err, cnamesKey):
		return fmt.Errorf("%w; take FTLCONF_dns_cnameRecords out of Pi-hole's environment", err)
	}
	return err
}
