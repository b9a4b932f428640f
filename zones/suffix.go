package zones

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

// Suffix is the part of an IPv6 address that stays when the provider of the site's line gives it a new prefix.
// With the WAN address 2001:db8:1:2::1, the suffix ::10 gives 2001:db8:1:2::10, and ::5:0:0:0:10/56 gives 2001:db8:1:5::10.
type Suffix struct {
	// host has the bits that stay, and its length is that of the prefix that changes.
	host netip.Prefix
}

const defaultPrefixBits = 64

func parseSuffix(text string) (Suffix, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "/") {
		text = fmt.Sprintf("%s/%d", text, defaultPrefixBits)
	}
	host, err := netip.ParsePrefix(text)
	switch {
	case err != nil || !host.Addr().Is6() || host.Bits() == 0 || host.Bits() == 128:
		return Suffix{}, errors.New(`write the end of an IPv6 address, such as "::10", and for a prefix other than /64 its length, such as "::5:0:0:0:10/56"`)
	case !host.Masked().Addr().IsUnspecified():
		return Suffix{}, fmt.Errorf("%s has bits set within the first %d, which come from the WAN address; clear them, or give a shorter prefix", host.Addr(), host.Bits())
	}
	return Suffix{host: host}, nil
}

// IsGiven is false for the zero Suffix.
func (s Suffix) IsGiven() bool { return s.host.IsValid() }

// In returns the address with this suffix in the network of an IPv6 address.
func (s Suffix) In(wan netip.Addr) netip.Addr {
	joined, host := netip.PrefixFrom(wan, s.host.Bits()).Masked().Addr().As16(), s.host.Addr().As16()
	for i := range joined {
		joined[i] |= host[i]
	}
	return netip.AddrFrom16(joined)
}

func (s Suffix) String() string { return s.host.String() }
