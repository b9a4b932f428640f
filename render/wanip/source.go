package wanip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// source is one detector.
type source struct {
	// label names it without a password or a query. identity is the same for two spellings of it.
	label, identity string
	// url is nil for STUN.
	url      *url.URL
	hostPort string
}

// parseSource never quotes text, which may contain a credential.
func parseSource(text string) (source, error) {
	parsed, err := url.Parse(text)
	if err != nil {
		return source{}, errors.New("it is neither an http(s) URL nor stun:host:port")
	}
	switch parsed.Scheme {
	case "stun":
		host, port, err := net.SplitHostPort(text[len("stun:"):])
		hostPort, ok := joinHostPort(host, port)
		if err != nil || !ok {
			return source{}, errors.New("write a STUN server as stun:host:port, like stun:stun.example.net:3478")
		}
		return source{label: "stun:" + hostPort, identity: "stun:" + hostPort, hostPort: hostPort}, nil
	case "http", "https":
		port := cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme])
		hostPort, ok := joinHostPort(parsed.Hostname(), port)
		if !ok {
			return source{}, errors.New("the URL needs a host, and any port must be from 1 to 65535")
		}
		path := strings.TrimRight(parsed.EscapedPath(), "/")
		return source{label: parsed.Scheme + "://" + parsed.Host + path, identity: hostPort + path, url: parsed, hostPort: hostPort}, nil
	default:
		return source{}, errors.New("it is neither an http(s) URL nor stun:host:port")
	}
}

func joinHostPort(host, port string) (string, bool) {
	host = strings.ToLower(host)
	if addr, err := netip.ParseAddr(host); err == nil {
		host = addr.String()
	}
	number, err := strconv.ParseUint(port, 10, 16)
	ok := err == nil && number > 0 && host != "" && !strings.ContainsAny(host, "/@?# ")
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), ok
}

// otherFamilyError is the error of a detector that serves the other family, and shows no sign of serving this one.
type otherFamilyError struct{ evidence string }

func (e otherFamilyError) Error() string { return e.evidence }

// ask returns an otherFamilyError in three cases: the detector is given as a public address of the other family, its name has
// addresses of only that family, or it answers with one. The last is how an IPv4 service answers from behind NAT64.
func (s source) ask(ctx context.Context, resolver *net.Resolver, family Family) (addr netip.Addr, err error) {
	// A private address may be the site's router, which can know both families.
	if literal, err := ParseAddr(s.host()); err == nil && !family.holds(literal) {
		return netip.Addr{}, otherFamilyError{evidence: fmt.Sprintf("it is reached only over %s", family.other())}
	}
	dialer := dialer{resolver: resolver, family: family}
	if s.url != nil {
		addr, err = askHTTP(ctx, dialer, s.url)
	} else {
		addr, err = askSTUN(ctx, dialer, s.hostPort)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return netip.Addr{}, errors.New("no answer in time")
	case err != nil && dialer.findsOnlyOtherFamily(ctx, s.host()):
		return netip.Addr{}, otherFamilyError{evidence: fmt.Sprintf("the host has only %s addresses", family.other())}
	case err != nil:
		return netip.Addr{}, withoutAddresses(err)
	case !family.holds(addr):
		return netip.Addr{}, otherFamilyError{evidence: fmt.Sprintf("%s is not an %s address", addr, family)}
	}
	return addr, nil
}

func (s source) host() string {
	host, _, _ := net.SplitHostPort(s.hostPort) // parseSource has joined them
	return host
}

// withoutAddresses drops the URL, whose query may be secret, and the local port, which would make the
// same fault read differently each time.
func withoutAddresses(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	if failed, ok := errors.AsType[*net.DNSError](err); ok {
		if failed.IsNotFound {
			return errors.New("the host has no address")
		}
		return errors.New("the host could not be looked up")
	}
	return err
}
