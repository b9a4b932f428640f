//go:build linux

package main

import (
	"fmt"
	"net/netip"

	"github.com/zonegate/zonegate/render/wanip/wantest"
)

// The WAN IP starts as oldWAN, and changes to newWAN.
const (
	oldWAN = "203.0.113.10"
	newWAN = "203.0.113.20"
)

// detector is a stand-in for a service that tells the WAN IP.
type detector struct{ *wantest.Server }

// newDetector starts a detector, which is stopped with c.
func newDetector(c *cleanup) detector {
	server := must(wantest.NewHTTP(netip.MustParseAddr(oldWAN)))
	c.atStop(server.Close)
	return detector{server}
}

func (d detector) change() { d.Set(netip.MustParseAddr(newWAN)) }

// config is the configuration's wan section.
func (d detector) config() string {
	return fmt.Sprintf("wan: {detectors: [%q], interval: 1s}\n", d.URL)
}

// followsWAN is a line for a list of records.
func followsWAN(label string) string { return fmt.Sprintf("      - {name: %s, from: wan}\n", label) }
