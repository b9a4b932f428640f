package azure

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/azure/azuretest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/zones/record"
)

func TestNoMinuteExceedsAzuresLimit(t *testing.T) {
	for _, c := range []struct {
		service   *service
		operation operation
		limit     int
	}{
		{&publicDNS, listSets, 60}, {&publicDNS, createSet, 200}, {&publicDNS, updateSet, 200}, {&publicDNS, deleteSet, 200},
		{&privateDNS, listSets, 100}, {&privateDNS, createSet, 60}, {&privateDNS, updateSet, 60}, {&privateDNS, deleteSet, 60},
	} {
		synctest.Test(t, func(t *testing.T) {
			pace := newPace(c.service, 0)
			send := func(zone record.Name) time.Time {
				if err := pace.wait(t.Context(), zone, c.operation); err != nil {
					t.Fatal(err)
				}
				return time.Now()
			}
			var sent []time.Time
			for i := range 3 * c.limit {
				sent = append(sent, send("example.com"))
				if i >= c.limit && sent[i].Sub(sent[i-c.limit]) < time.Minute {
					t.Fatalf("operation %d: request %d is one too many in its minute", c.operation, i)
				}
			}
			if before := time.Now(); !send("example.org").Equal(before) {
				t.Error("a busy zone delays another")
			}
		})
	}
}

// With one request a minute for one operation, the second call that needs it cannot be made before its deadline.
func TestEachRequestIsPacedAsItsOperation(t *testing.T) {
	one, two := fixture.Set(fixture.Zone, record.A, "192.0.2.1"), fixture.Set(fixture.Zone, record.A, "192.0.2.2")
	// Each round is a read, a creation, an update and a deletion.
	for operation, stopsAt := range map[operation]int{getZone: 4, listSets: 4, createSet: 5, getSet: 3, updateSet: 6, deleteSet: 7} {
		server := azuretest.NewServer(azuretest.Options{}, fixture.Zone)
		t.Cleanup(server.Close)
		t.Setenv("AZURE_AUTHORITY_HOST", server.URL)
		p, err := New(Options{
			Subscription: azuretest.Subscription, ResourceGroup: azuretest.ResourceGroup, URL: server.URL,
			TenantID: azuretest.Tenant, ClientID: azuretest.Client, ClientSecret: fixture.Credential(azuretest.Secret),
		})
		if err != nil {
			t.Fatal(err)
		}
		p.pace.perMinute[operation] = 1
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
		t.Cleanup(cancel)
		for call := range stopsAt + 1 {
			if call%4 == 0 {
				_, err = p.Read(ctx, fixture.Zone)
			} else {
				edit := []provider.Edit{{After: one}, {Before: one, After: two}, {Before: two}}[call%4-1]
				err = p.Write(ctx, fixture.Zone, []provider.Edit{edit})
			}
			paced := errors.Is(err, provider.ErrUnavailable) && strings.Contains(err.Error(), "requests a minute")
			if paced != (call == stopsAt) {
				t.Errorf("operation %d, call %d: %v", operation, call, err)
			}
		}
	}
}
