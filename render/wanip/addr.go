package wanip

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Family is an IP version.
type Family int

// The families.
const (
	IPv4 Family = 4
	IPv6 Family = 6
)

func (f Family) String() string { return fmt.Sprintf("IPv%d", int(f)) }

func (f Family) holds(addr netip.Addr) bool { return addr.Is4() == (f == IPv4) }

func (f Family) other() Family {
	if f == IPv4 {
		return IPv6
	}
	return IPv4
}

var (
	sharedSpace   = netip.MustParsePrefix("100.64.0.0/10")
	globalUnicast = netip.MustParsePrefix("2000::/3")
	reservedIPv4  = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("192.0.0.0/24"),  // DS-Lite and 464XLAT
		netip.MustParsePrefix("198.18.0.0/15"), // benchmarks, and proxies' fake addresses
		netip.MustParsePrefix("240.0.0.0/4"),
	}
)

// ParseAddr reads text that is exactly one public address, apart from white space around it. The
// ranges set aside for documentation count as public.
func ParseAddr(text string) (netip.Addr, error) {
	text = strings.TrimSpace(text)
	addr, err := netip.ParseAddr(text)
	if err != nil || addr.Zone() != "" {
		return netip.Addr{}, fmt.Errorf("%.48q is not an IP address", text)
	}
	return public(addr)
}

func public(addr netip.Addr) (netip.Addr, error) {
	addr = addr.Unmap()
	var kind string
	switch {
	case addr.IsUnspecified():
		kind = "the unspecified"
	case addr.IsLoopback():
		kind = "a loopback"
	case addr.IsPrivate():
		kind = "a private"
	case addr.IsLinkLocalUnicast():
		kind = "a link-local"
	case addr.IsMulticast():
		kind = "a multicast"
	case sharedSpace.Contains(addr):
		kind = "a carrier-grade NAT"
	case addr.Is6() && !globalUnicast.Contains(addr),
		slices.ContainsFunc(reservedIPv4, func(p netip.Prefix) bool { return p.Contains(addr) }):
		kind = "a reserved"
	default:
		return addr, nil
	}
	return netip.Addr{}, fmt.Errorf("%s is %s address, which the internet cannot reach", addr, kind)
}
