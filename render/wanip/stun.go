package wanip

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/pion/stun/v3"
)

// firstRetransmit doubles after each unanswered request (RFC 8489, section 6.2.1).
const firstRetransmit = 500 * time.Millisecond

func askSTUN(ctx context.Context, dialer dialer, hostPort string) (netip.Addr, error) {
	request, err := stun.Build(stun.TransactionID, stun.BindingRequest)
	if err != nil {
		return netip.Addr{}, err
	}
	conn, err := dialer.dial(ctx, "udp", hostPort)
	if err != nil {
		return netip.Addr{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	for wait := firstRetransmit; ; wait *= 2 {
		if _, err := conn.Write(request.Raw); err != nil {
			return netip.Addr{}, err
		}
		answer, err := await(conn, request, wait)
		if err == nil {
			return mappedAddress(answer)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return netip.Addr{}, err
		}
	}
}

// await skips datagrams that do not answer the request.
func await(conn net.Conn, request *stun.Message, wait time.Duration) (*stun.Message, error) {
	if err := conn.SetReadDeadline(time.Now().Add(wait)); err != nil {
		return nil, err
	}
	buffer := make([]byte, 1500)
	for {
		size, err := conn.Read(buffer)
		if err != nil {
			return nil, err
		}
		answer := new(stun.Message)
		if stun.Decode(buffer[:size], answer) == nil && answer.TransactionID == request.TransactionID {
			return answer, nil
		}
	}
}

// mappedAddress takes only the XOR form: some NATs rewrite the plain one on its way.
func mappedAddress(answer *stun.Message) (netip.Addr, error) {
	if answer.Type != stun.BindingSuccess {
		return netip.Addr{}, fmt.Errorf("the answer is a STUN %s", answer.Type)
	}
	var mapped stun.XORMappedAddress
	value, _ := answer.Get(stun.AttrXORMappedAddress)
	// pion pads a short address with zeros, so the length is checked here.
	if mapped.GetFrom(answer) != nil || len(value) != 4+len(mapped.IP) {
		return netip.Addr{}, errors.New("the answer holds no whole XOR-MAPPED-ADDRESS")
	}
	addr, _ := netip.AddrFromSlice(mapped.IP) // 4 or 16 bytes
	return public(addr)
}
