package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones"
)

// wanFlag is the value of --wan-ip: at most one address of each family.
type wanFlag render.WAN

func (f *wanFlag) Type() string { return "IP" }

func (f *wanFlag) String() string {
	var given []string
	for _, addr := range []netip.Addr{f.V4, f.V6} {
		if addr.IsValid() {
			given = append(given, addr.String())
		}
	}
	return strings.Join(given, ",")
}

func (f *wanFlag) Set(text string) error {
	addr, err := wanip.ParseAddr(text)
	if err != nil {
		return err
	}
	slot := &f.V6
	if addr.Is4() {
		slot = &f.V4
	}
	if slot.IsValid() && *slot != addr {
		return errors.New("give at most one IPv4 and one IPv6 address")
	}
	*slot = addr
	return nil
}

// detect answers in place of the detectors.
func (f *wanFlag) detect(_ context.Context, family wanip.Family) (netip.Addr, error) {
	addr := f.V4
	if family == wanip.IPv6 {
		addr = f.V6
	}
	if !addr.IsValid() {
		return addr, fmt.Errorf("--wan-ip gives no %s address", family)
	}
	return addr, nil
}

// wanDetector is nil if neither --wan-ip nor the configuration gives a way to know the WAN IP.
func (a *app) wanDetector() func(context.Context, wanip.Family) (netip.Addr, error) {
	switch {
	case a.wanIPs != wanFlag{}:
		return a.wanIPs.detect
	case a.config.WAN != nil:
		return a.config.WAN.Detector.Detect
	}
	return nil
}

// gather asks once for each source that is needed. One that fails is unknown, and stderr says why.
// Only a bad --manifests file is an error.
func (a *app) gather(ctx context.Context, needs render.Needs) (render.Sources, error) {
	await, err := a.startGathering(ctx, needs)
	if err != nil {
		return render.Sources{}, err
	}
	return await(), nil
}

// startGathering is gather in the background. The caller must call await, and may do so from several goroutines.
func (a *app) startGathering(ctx context.Context, needs render.Needs) (await func() render.Sources, err error) {
	var manifests render.Cluster
	if a.manifests != "" {
		if manifests, err = cluster.LoadManifests(a.manifests); err != nil {
			return nil, err
		}
	}
	await = sync.OnceValue(func() render.Sources { return a.askSources(ctx, needs, manifests) })
	go await()
	return await, nil
}

func (a *app) askSources(ctx context.Context, needs render.Needs, manifests render.Cluster) render.Sources {
	sources := render.Sources{Cluster: manifests, HomeName: a.config.Clusters().HomeName, Remote: map[zones.ClusterName]render.Cluster{}}
	var group sync.WaitGroup
	var err4, err6 error
	if detect := a.wanDetector(); detect != nil {
		if needs.WAN4 {
			group.Go(func() { sources.WAN.V4, err4 = detect(ctx, wanip.IPv4) })
		}
		if needs.WAN6 {
			group.Go(func() { sources.WAN.V6, err6 = detect(ctx, wanip.IPv6) })
		}
	}
	homeKinds := needs.HomeKinds(sources.HomeName)
	if a.manifests == "" && a.config.Cluster != nil && len(homeKinds) > 0 {
		group.Go(func() { sources.Cluster = a.listCluster(ctx, zones.Home, a.config.Cluster.Kubeconfig, homeKinds) })
	}
	remoteNames := a.config.Clusters().Remote
	remote := make([]render.Cluster, len(remoteNames))
	for i, name := range remoteNames {
		if a.manifests == "" && len(needs.Named[name]) > 0 {
			group.Go(func() { remote[i] = a.listCluster(ctx, name, a.config.Remote[name], needs.Named[name]) })
		}
	}
	group.Wait()

	for _, err := range []error{err4, err6} {
		if err != nil && !errors.Is(err, wanip.ErrNoDetectors) {
			a.warnf("the WAN IP is unknown: %v", err)
		}
	}
	a.warnOfUnknown("the cluster's", sources.Cluster, homeKinds)
	for i, name := range remoteNames {
		sources.Remote[name] = remote[i]
		a.warnOfUnknown("the cluster "+name.String()+"'s", remote[i], needs.Named[name])
	}
	return sources
}

func (a *app) warnOfUnknown(whose string, objects render.Cluster, kinds []zones.Kind) {
	for _, kind := range kinds {
		if err := objects[kind].Err; err != nil && !kind.IsHelper() {
			a.warnf("%s %s objects are unknown: %v", whose, kind, err)
		}
	}
}
