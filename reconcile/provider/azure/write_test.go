package azure_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/azure/azuretest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/zones/record"
)

const writes = `^(PUT|DELETE) `

var (
	one, two = set(www, record.A, "192.0.2.1"), set(www, record.A, "192.0.2.2")
	edits    = map[string]provider.Edit{"create": {After: two}, "update": {Before: one, After: two}, "delete": {Before: one}}
)

// eachEdit runs a test for each kind of edit, against a zone that is as the edit expects.
func eachEdit(t *testing.T, test func(t *testing.T, server *azuretest.Server, send func() error)) {
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			p, server := start(t, azuretest.Options{})
			if edit.Before != nil {
				server.Put(zone, address("www", "192.0.2.1"))
			}
			test(t, server, func() error {
				err := write(t, p, edit.Before, edit.After)
				if err != nil {
					return err
				}
				if sets := read(t, p); edit.After == nil && len(sets) > 0 || edit.After != nil && (len(sets) != 1 || !sets[0].Same(edit.After)) {
					t.Errorf("the write succeeded, and the zone holds %v", sets)
				}
				return nil
			})
		})
	}
}

func TestForeignChangeIsNeverOverwritten(t *testing.T) {
	foreign := address("www", "192.0.2.99")
	for name, moment := range map[string]string{"before the look": `/A/www`, "after the look": writes} {
		t.Run(name, func(t *testing.T) {
			eachEdit(t, func(t *testing.T, server *azuretest.Server, send func() error) {
				server.Intercept(standin.On(moment, 1, 1, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					server.Put(zone, foreign)
					next.ServeHTTP(w, r)
				}))
				wantError(t, send(), provider.ErrStale, "")
				fixture.WantEqual(t, server.Properties(zone, "www", "A"), foreign.Properties)
			})
		})
	}
}

func TestPassingFaultsAreOutlasted(t *testing.T) {
	for name, fault := range map[string]standin.Interceptor{
		"lost answer": standin.LoseAnswer,
		"outage":      standin.Answer(http.StatusServiceUnavailable, "<html>"),
		"throttled":   standin.Answer(http.StatusTooManyRequests, `{"code":"Throttled"}`),
		"busy":        standin.Answer(http.StatusConflict, `{"code":"Conflict","message":"Another operation is pending for requested object."}`),
	} {
		t.Run(name, func(t *testing.T) {
			eachEdit(t, func(t *testing.T, server *azuretest.Server, send func() error) {
				server.Intercept(standin.On(writes, 1, 2, fault))
				wantError(t, send(), nil, "")
			})
		})
	}
}

func TestLostAnswerAndThenForeignChangeIsNotStale(t *testing.T) {
	eachEdit(t, func(t *testing.T, server *azuretest.Server, send func() error) {
		server.Intercept(standin.On(writes, 1, 1, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			defer server.Put(zone, address("www", "192.0.2.99"))
			standin.LoseAnswer(w, r, next)
		}))
		wantError(t, send(), provider.ErrUnavailable, "may have been made")
	})
}

func TestRefusalsAreExplained(t *testing.T) {
	eachEdit(t, func(t *testing.T, server *azuretest.Server, send func() error) {
		server.Intercept(standin.On(writes, 1, 1, standin.Answer(http.StatusConflict, `{"error":{"code":"ScopeLocked","message":"Remove the lock."}}`)))
		wantError(t, send(), provider.ErrRefused, "[ScopeLocked] Remove the lock.")
		server.Intercept(standin.On(writes, 1, 1, standin.Answer(http.StatusForbidden, `{"error":{"code":"AuthorizationFailed"}}`)))
		wantError(t, send(), provider.ErrAuth, "AuthorizationFailed")
	})
	p, _ := start(t, azuretest.Options{}, address("www", "192.0.2.1"))
	wantError(t, write(t, p, nil, set(www, record.CNAME, "example.net.")), provider.ErrRefused, "[Conflict]")
}

func TestRetryAfterHoldsBackEveryRequest(t *testing.T) {
	p, server := start(t, azuretest.Options{})
	server.Intercept(standin.On(writes, 1, 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	wantError(t, write(t, p, nil, one), provider.ErrUnavailable, "asked to wait 5m0s")
	server.Methods()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := p.Read(ctx, zone)
	wantError(t, err, provider.ErrUnavailable, "not sent")
	fixture.WantEqual(t, server.Methods(), nil)
}

func TestAbsentSetIsToldFromAbsentZone(t *testing.T) {
	p, _ := start(t, azuretest.Options{})
	wantError(t, write(t, p, one, nil), provider.ErrStale, "")
	elsewhere := []provider.Edit{{Before: set("example.org", record.A, "192.0.2.1")}}
	wantError(t, p.Write(t.Context(), "example.org", elsewhere), provider.ErrUnavailable, "ResourceNotFound")
}

func TestNothingIsWrittenWithoutAnEtag(t *testing.T) {
	p, server := start(t, azuretest.Options{}, address("www", "192.0.2.1"))
	body := `{"name":"www","type":"Microsoft.Network/dnszones/A","properties":` + address("www", "192.0.2.1").Properties + `}`
	server.Intercept(standin.On(`^GET .*/A/www`, 1, 99, standin.Answer(http.StatusOK, body)))
	wantError(t, write(t, p, one, nil), provider.ErrUnavailable, "etag")
}

func TestUpdateKeepsMetadata(t *testing.T) {
	for private, spelling := range map[bool][2]string{
		false: {`{"TTL":300,"ARecords":[{"ipv4Address":"192.0.2.1"}],"metadata":{"CostCentre":"7"}}`, `{"ARecords":[{"ipv4Address":"192.0.2.2"}],"TTL":300,"metadata":{"CostCentre":"7"}}`},
		true:  {`{"ttl":300,"aRecords":[{"ipv4Address":"192.0.2.1"}],"metadata":{"creator":"x"}}`, `{"aRecords":[{"ipv4Address":"192.0.2.2"}],"metadata":{"creator":"x"},"ttl":300}`},
	} {
		p, server := start(t, azuretest.Options{Private: private}, azuretest.Set{Name: "www", Type: "A", Properties: spelling[0]})
		wantError(t, write(t, p, one, two), nil, "")
		fixture.WantEqual(t, server.Properties(zone, "www", "A"), spelling[1])
	}
}
