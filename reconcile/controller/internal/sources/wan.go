package sources

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones/record"
)

// wanTimeout ends a detection that the detectors' own timeouts did not.
const wanTimeout = 30 * time.Second

// wanAddress is the site's address of one family. Watcher.mu guards addr and all after it.
type wanAddress struct {
	family wanip.Family
	fault  faults.Part
	// detecting is held across a detection, so that an older answer cannot overtake a newer one.
	detecting *semaphore.Weighted

	addr  netip.Addr
	asked bool
	// detectedAt is when addr was last confirmed. failed and noDetectors describe the latest attempt.
	detectedAt          time.Time
	failed, noDetectors bool
}

func newWANAddress(family wanip.Family) *wanAddress {
	return &wanAddress{
		family:    family,
		fault:     faults.Part{Name: "WAN " + family.String(), Code: record.CodeSourceUnknown, Severity: record.Warning},
		detecting: semaphore.NewWeighted(1),
	}
}

// WakeWAN asks Run to detect the WAN IP now.
func (w *Watcher) WakeWAN() { w.wakeWAN.Send() }

func (w *Watcher) followWAN(ctx context.Context) {
	for w.wakeWAN.Wait(ctx, w.options.WANInterval) {
		w.detectWAN(ctx, true)
		// A change of a Node's address wakes this loop, and Nodes change in bursts.
		_ = delay.Sleep(ctx, min(time.Second, w.options.WANInterval/10))
	}
}

// detectWAN detects each wanted address that has never been asked for and, with again, the others too.
func (w *Watcher) detectWAN(ctx context.Context, again bool) {
	if w.options.DetectWAN == nil {
		return
	}
	var detections sync.WaitGroup
	dropped := false
	w.mu.Lock()
	needs := w.allNeeds()
	for address, wanted := range map[*wanAddress]bool{w.v4: needs.WAN4, w.v6: needs.WAN6} {
		if !wanted {
			// An address that is no longer followed goes stale, and must not be published later.
			dropped = dropped || address.addr.IsValid()
			address.addr, address.asked, address.detectedAt = netip.Addr{}, false, time.Time{}
			w.options.Faults.Set(address.fault, nil)
			w.options.Metrics.WANDropped(address.family.String())
		} else if again || !address.asked {
			detections.Go(func() { w.detect(ctx, address) })
		}
	}
	w.mu.Unlock()
	if dropped {
		w.options.OnChange()
	}
	detections.Wait()
}

// detect keeps the last good address when the detection fails.
func (w *Watcher) detect(ctx context.Context, address *wanAddress) {
	if err := address.detecting.Acquire(ctx, 1); err != nil {
		return
	}
	defer address.detecting.Release(1)
	detecting, cancel := context.WithTimeout(ctx, wanTimeout)
	defer cancel()
	found, err := w.options.DetectWAN(detecting, address.family)

	w.mu.Lock()
	before := address.addr
	address.asked, address.failed, address.noDetectors = true, err != nil, errors.Is(err, wanip.ErrNoDetectors)
	if err == nil {
		address.addr, address.detectedAt = found, time.Now()
	}
	w.mu.Unlock()

	if errors.Is(err, wanip.ErrNoDetectors) {
		return // the site has no address of this family
	}
	family := address.family.String()
	if err != nil {
		w.options.Metrics.WANFailed(family)
		w.options.Faults.Report(ctx, address.fault, fmt.Errorf("cannot detect the WAN %s address, so its records stay as they are: %w", family, err))
		return
	}
	w.options.Faults.Set(address.fault, nil)
	w.options.Metrics.WANDetected(family, before, found)
	if found != before {
		w.options.Log.Info("WAN address", "family", family, "address", found)
		w.options.OnChange()
	}
}
