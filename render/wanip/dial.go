package wanip

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
)

// dialer connects over one family, because a detector reports the address that it was reached from.
type dialer struct {
	resolver *net.Resolver
	family   Family
}

// dial takes the network "tcp" or "udp". A literal address leaves no choice of family.
func (d dialer) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	if _, err := netip.ParseAddrPort(hostPort); err != nil {
		network = d.family.network(network)
	}
	return (&net.Dialer{Resolver: d.resolver}).DialContext(ctx, network, hostPort)
}

// findsOnlyOtherFamily reports whether a host name has addresses of the other family, and surely none of this one. It is
// false if a lookup fails, if the name has no address at all, and if a filtering resolver answers with 0.0.0.0 or ::.
func (d dialer) findsOnlyOtherFamily(ctx context.Context, host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	if _, err := d.resolver.LookupNetIP(ctx, d.family.network("ip"), host); !isNoAddress(err) {
		return false
	}
	others, err := d.resolver.LookupNetIP(ctx, d.family.other().network("ip"), host)
	return err == nil && !slices.ContainsFunc(others, func(addr netip.Addr) bool { return addr.Unmap().IsUnspecified() })
}

// isNoAddress reports whether a lookup has answered that there is none. The hosts file says so with an AddrError.
func isNoAddress(err error) bool {
	if failed, ok := errors.AsType[*net.DNSError](err); ok {
		return failed.IsNotFound
	}
	_, ok := errors.AsType[*net.AddrError](err)
	return ok
}

// network narrows one of package net's networks, such as "tcp", to the family.
func (f Family) network(name string) string { return name + strconv.Itoa(int(f)) }
