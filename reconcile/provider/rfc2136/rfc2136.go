// Package rfc2136 manages zones on a primary name server: it reads by zone transfer (RFC 5936 and RFC 1995) and
// writes by dynamic update (RFC 2136), over TCP and signed with TSIG (RFC 8945).
package rfc2136

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

var algorithms = []string{"hmac-sha1", "hmac-sha224", "hmac-sha256", "hmac-sha384", "hmac-sha512"}

// Options say where the server is and how to sign requests.
type Options struct {
	// Server is a host or an address, with port 53 unless it gives another.
	Server string
	// KeyName names the TSIG key. Algorithm defaults to hmac-sha256.
	KeyName, Algorithm string
	// Secret returns the key in base64. If it is nil, requests are not signed.
	Secret provider.Credential
}

// Provider is one name server. It keeps no connection open between calls.
type Provider struct {
	server             string
	keyName, algorithm string
	secret             provider.Credential
	// signed holds, for each zone that has been read, whether it was signed.
	signed *sync.Map
	// listed holds, for each zone that has been read, the serial of its last whole listing.
	listed *sync.Map
}

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	server, err := hostAndPort(options.Server)
	if err != nil {
		return nil, err
	}
	if options.Secret == nil {
		if options.KeyName != "" || options.Algorithm != "" {
			return nil, errors.New("the TSIG key has no secret")
		}
		return &Provider{server: server, signed: new(sync.Map), listed: new(sync.Map)}, nil
	}
	if _, ok := dns.IsDomainName(options.KeyName); !ok {
		return nil, errors.New("the TSIG key's name is missing or is not a domain name")
	}
	algorithm := strings.TrimSuffix(strings.ToLower(cmp.Or(options.Algorithm, "hmac-sha256")), ".")
	if !slices.Contains(algorithms, algorithm) {
		return nil, fmt.Errorf("the TSIG algorithm must be one of %s", strings.Join(algorithms, ", "))
	}
	return &Provider{server: server, keyName: dns.CanonicalName(options.KeyName), algorithm: algorithm + ".", secret: options.Secret, signed: new(sync.Map), listed: new(sync.Map)}, nil
}

func hostAndPort(server string) (string, error) {
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host, port = strings.Trim(server, "[]"), "53"
	}
	_, addrErr := netip.ParseAddr(host)
	_, nameErr := record.ParseName(host)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || addrErr != nil && nameErr != nil {
		return "", errors.New("the server must be a host with an optional port, like 192.0.2.53:53")
	}
	return net.JoinHostPort(host, port), nil
}

// Limits implements provider.Reader. These are the protocol's limits. A server may be configured with stricter ones.
func (*Provider) Limits() provider.Limits {
	return provider.Limits{
		Types:           provider.TypesExcept(record.ALIAS),
		Rule:            fitsMessage,
		KeepsBoundaries: true,
		Batch:           provider.Batch{Budget: messageRoom, Cost: cost},
	}
}

// Version implements provider.Versioner with the zone's serial.
func (p *Provider) Version(ctx context.Context, zone record.Name) (string, error) {
	reply, err := p.exchange(ctx, new(dns.Msg).SetQuestion(zone.FQDN(), dns.TypeSOA))
	if err != nil {
		return "", err
	}
	for _, rr := range reply.Answer {
		if soa, ok := apexSOA(rr, zone); ok && reply.Authoritative && reply.Rcode == dns.RcodeSuccess {
			return serial(soa.Serial).String(), nil
		}
	}
	return "", p.errorf(provider.ErrUnavailable, "does not serve the zone %s (%s)", zone, rcode(reply))
}

// denied explains a request that was turned away whole. Servers use the same codes for a zone that
// they do not have and for a key that has no right to it, so it asks whether the zone is there.
func (p *Provider) denied(ctx context.Context, zone record.Name, action string, reply *dns.Msg) error {
	if reply.Rcode != dns.RcodeRefused && reply.Rcode != dns.RcodeNotAuth {
		return p.errorf(provider.ErrUnavailable, "cannot %s %s (%s)", action, zone, rcode(reply))
	}
	if _, err := p.Version(ctx, zone); err != nil {
		return err
	}
	who := "this key"
	if p.secret == nil {
		who = "an unsigned request"
	}
	return p.errorf(provider.ErrAuth, "does not let %s %s %s (%s)", who, action, zone, rcode(reply))
}

func (p *Provider) errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("%w: %s %w", kind, p.server, fmt.Errorf(format, args...))
}

func apexSOA(rr dns.RR, zone record.Name) (*dns.SOA, bool) {
	soa, ok := rr.(*dns.SOA)
	return soa, ok && strings.EqualFold(soa.Hdr.Name, zone.FQDN())
}

func rcode(reply *dns.Msg) string {
	return cmp.Or(dns.RcodeToString[reply.Rcode], "code "+strconv.Itoa(reply.Rcode))
}
