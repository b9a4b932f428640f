package kube

import (
	"context"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zonegate/zonegate/render/wanip"
)

// wanReadTimeout is short, so that a slow API server leaves the caller time to detect the address instead.
const wanReadTimeout = 2 * time.Second

// wanSlot is one family's part of the ConfigMap.
type wanSlot struct {
	addressKey, timeKey string
	asked               atomic.Bool
	publishing          background
}

// CacheWAN wraps detect, for one term, with a cache in the ConfigMap zonegate-wan-ip. The first call for an
// IP family returns the cached address if that is younger than twice the interval. Every other call detects
// the address, and writes it to the ConfigMap in the background.
//
// observe, which may be nil, hears of each read: "hit", "stale", "missing" or "error". detectedAt is
// zero for the last two.
func (h *Home) CacheWAN(
	detect func(context.Context, wanip.Family) (netip.Addr, error),
	interval time.Duration,
	observe func(family, result string, detectedAt time.Time),
) func(context.Context, wanip.Family) (netip.Addr, error) {
	slots := map[wanip.Family]*wanSlot{
		wanip.IPv4: {addressKey: "current_ip", timeKey: "detected_at"},
		wanip.IPv6: {addressKey: "current_ipv6", timeKey: "detected_at_ipv6"},
	}
	return func(ctx context.Context, family wanip.Family) (netip.Addr, error) {
		slot, ok := slots[family]
		if !ok {
			return detect(ctx, family)
		}
		if !slot.asked.Swap(true) {
			addr, at, err := h.readWAN(ctx, family, slot)
			result := "hit"
			switch {
			case err != nil:
				result = "error"
				h.log.Warn("cannot use the published WAN address, so it is detected", "family", family.String(), "error", err)
			case !addr.IsValid():
				result = "missing"
			case time.Since(at) >= 2*interval:
				result = "stale"
			}
			if observe != nil {
				observe(family.String(), result, at)
			}
			if result == "hit" {
				return addr, nil
			}
		}
		addr, err := detect(ctx, family)
		if err == nil {
			data := map[string]string{slot.addressKey: addr.String(), slot.timeKey: time.Now().UTC().Format(time.RFC3339)}
			slot.publishing.run(func() {
				err := h.setKeys(context.WithoutCancel(ctx), wanName, data)
				slot.publishing.fault.note(h.log, "cannot publish the WAN address", err)
			})
		}
		return addr, err
	}
}

// readWAN gives the zero address if none is published.
func (h *Home) readWAN(ctx context.Context, family wanip.Family, slot *wanSlot) (netip.Addr, time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, wanReadTimeout)
	defer cancel()
	found, err := h.configMaps().Get(ctx, wanName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && found.Data[slot.addressKey] == "" {
		return netip.Addr{}, time.Time{}, nil
	}
	if err != nil {
		return netip.Addr{}, time.Time{}, explain("get", "configmaps", h.namespace, wanName, err)
	}
	addr, err := wanip.ParseAddr(found.Data[slot.addressKey])
	if err != nil || addr.Is4() != (family == wanip.IPv4) {
		return netip.Addr{}, time.Time{}, fmt.Errorf("%s in %s is not a public %s address", slot.addressKey, wanName, family)
	}
	at, err := time.Parse(time.RFC3339, found.Data[slot.timeKey])
	if err != nil || at.After(time.Now()) {
		return netip.Addr{}, time.Time{}, fmt.Errorf("%s in %s is not a time in the past", slot.timeKey, wanName)
	}
	return addr, at, nil
}
