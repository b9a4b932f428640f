package wanip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const maxReply = 256

func askHTTP(ctx context.Context, dialer dialer, target *url.URL) (netip.Addr, error) {
	client := http.Client{
		// A proxy is not used, as the detector would report the proxy's address. Connections are not kept,
		// as one could outlive a failover to another uplink.
		Transport: &http.Transport{
			DialContext: func(_ context.Context, network, hostPort string) (net.Conn, error) {
				return dialer.dial(ctx, network, hostPort) // net/http's own context has no deadline
			},
			TLSHandshakeTimeout:    defaultTimeout,
			DisableKeepAlives:      true,
			MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return netip.Addr{}, err
	}
	request.Header.Set("Accept", "text/plain")
	request.Header.Set("User-Agent", "zonegate")
	answer, err := client.Do(request)
	if err != nil {
		return netip.Addr{}, withoutEcho(err)
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return netip.Addr{}, fmt.Errorf("HTTP status %d", answer.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxReply+1))
	switch {
	case err != nil:
		return netip.Addr{}, errors.New("the reply ended early")
	case len(body) > maxReply:
		return netip.Addr{}, fmt.Errorf("the reply is over %d bytes, so it is not an IP address", maxReply)
	}
	// The reply is not quoted, since it may echo the request's credential.
	addr, err := netip.ParseAddr(strings.TrimSpace(string(body)))
	if err != nil || addr.Zone() != "" {
		return netip.Addr{}, errors.New("the reply is not an IP address alone")
	}
	return public(addr)
}

// withoutEcho cuts net/http's error where it starts to quote a malformed answer.
func withoutEcho(err error) error {
	text, _, _ := strings.Cut(withoutAddresses(err).Error(), ` "`)
	return fmt.Errorf("%.200s", text)
}
