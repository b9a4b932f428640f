package rfc2136

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
)

const (
	dialTimeout = 10 * time.Second
	// replyTimeout bounds the wait for each message.
	replyTimeout = 30 * time.Second
	// fudge is the clock difference, in seconds, that a signature allows.
	fudge = 300
)

// call is one request and its replies. dns.Client and dns.Transfer will not do: the first accepts an
// unsigned reply to a signed request, and neither stops when a context is cancelled.
type call struct {
	*Provider
	conn    *dns.Conn
	unwatch func() bool
	id      uint16
	// key is the secret, or "" if the call is unsigned. mac is the signature that the next one builds on.
	key, mac string
	// received counts the bytes of the replies so far.
	received int
}

func (p *Provider) exchange(ctx context.Context, request *dns.Msg) (*dns.Msg, error) {
	c, err := p.send(ctx, request)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return c.receive(ctx)
}

func (p *Provider) send(ctx context.Context, request *dns.Msg) (*call, error) {
	key, err := p.loadKey(ctx)
	if err != nil {
		return nil, err
	}
	c := &call{Provider: p, id: request.Id, key: key}
	request.RecursionDesired = false
	var wire []byte
	if key == "" {
		wire, err = request.Pack()
	} else {
		wire, c.mac, err = dns.TsigGenerate(request.SetTsig(p.keyName, p.algorithm, fudge, time.Now().Unix()), key, "", false)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: it cannot be put in a DNS message: %w", provider.ErrRefused, err)
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", p.server)
	if err != nil {
		return nil, c.broken(ctx, err)
	}
	c.conn = &dns.Conn{Conn: conn}
	c.unwatch = context.AfterFunc(ctx, func() { conn.Close() })
	if err = conn.SetWriteDeadline(time.Now().Add(replyTimeout)); err == nil {
		_, err = c.conn.Write(wire)
	}
	if err != nil {
		c.close()
		return nil, c.broken(ctx, err)
	}
	return c, nil
}

func (p *Provider) loadKey(ctx context.Context) (string, error) {
	if p.secret == nil {
		return "", nil
	}
	key, err := p.secret(ctx)
	if err != nil {
		return "", fmt.Errorf("%w: reading the TSIG secret: %w", provider.ErrAuth, err)
	}
	key = strings.TrimSpace(key)
	if raw, err := base64.StdEncoding.DecodeString(key); err != nil || len(raw) == 0 {
		return "", fmt.Errorf("%w: the TSIG secret is empty or not base64", provider.ErrAuth)
	}
	return key, nil
}

// receive returns the next reply. Only one that reports success must be signed, since servers cannot
// sign their answer to a request that they could not read.
func (c *call) receive(ctx context.Context) (*dns.Msg, error) {
	if err := c.conn.SetReadDeadline(time.Now().Add(replyTimeout)); err != nil {
		return nil, c.broken(ctx, err)
	}
	var header dns.Header
	wire, err := c.conn.ReadMsgHeader(&header)
	if err != nil {
		return nil, c.broken(ctx, err)
	}
	first := c.received == 0
	c.received += len(wire)
	reply := new(dns.Msg)
	if err := reply.Unpack(wire); err != nil {
		return nil, c.errorf(provider.ErrUnavailable, "sent a malformed reply: %w", err)
	}
	signature := reply.IsTsig()
	switch {
	case !reply.Response || reply.Id != c.id:
		return nil, c.errorf(provider.ErrUnavailable, "sent something other than a reply to the request")
	case reply.Truncated || len(reply.Answer) != int(header.Ancount):
		return nil, c.errorf(provider.ErrUnavailable, "sent a reply that is cut short")
	case signature != nil && signature.Error != 0:
		return nil, c.errorf(provider.ErrAuth, "%s", keyFault(signature.Error))
	case c.key == "" || reply.Rcode != dns.RcodeSuccess:
		return reply, nil
	case signature == nil:
		return nil, c.errorf(provider.ErrUnavailable, "did not sign its reply to a signed request")
	}
	if first || !continuesChain(wire, signature, c.key, c.mac, time.Now()) {
		if err := dns.TsigVerify(wire, c.key, c.mac, !first); err != nil {
			return nil, c.errorf(provider.ErrUnavailable, "sent a reply whose signature does not hold: %w", err)
		}
	}
	c.mac = signature.MAC
	return reply, nil
}

func keyFault(code uint16) string {
	switch code {
	case dns.RcodeBadSig:
		return "has another secret for the TSIG key (BADSIG)"
	case dns.RcodeBadKey:
		return "has no TSIG key of this name and algorithm (BADKEY)"
	case dns.RcodeBadTime:
		return "has a clock that is over five minutes from ours (BADTIME)"
	}
	return fmt.Sprintf("refused the TSIG signature (code %d)", code)
}

func (c *call) broken(ctx context.Context, err error) error {
	return c.errorf(provider.ErrUnavailable, "gave no complete answer: %w", cmp.Or(ctx.Err(), err))
}

func (c *call) close() {
	c.unwatch()
	c.conn.Close()
}
