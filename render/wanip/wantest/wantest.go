// Package wantest runs WAN IP detectors on loopback ports. They report whatever address they are told to.
package wantest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/pion/stun/v3"
)

var loopback = netip.MustParseAddr("127.0.0.1")

// Server is one running detector. Its methods are safe for concurrent use.
type Server struct {
	// URL is the entry for wanip.Options.Detectors.
	URL string

	closer   io.Closer
	addr     atomic.Pointer[netip.Addr]
	requests atomic.Int64
}

// NewHTTP starts an HTTP detector that reports addr. The caller closes it.
func NewHTTP(addr netip.Addr) (*Server, error) { return NewHTTPOn(loopback, addr) }

// NewHTTPOn is NewHTTP on another loopback address, such as ::1.
func NewHTTPOn(listen, addr netip.Addr) (*Server, error) {
	listener, err := net.Listen("tcp", netip.AddrPortFrom(listen, 0).String())
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String()}
	s.Set(addr)
	server := &http.Server{Handler: http.HandlerFunc(s.serveHTTP), ReadHeaderTimeout: 10 * time.Second}
	s.closer = server
	go func() { _ = server.Serve(listener) }()
	return s, nil
}

// NewSTUN starts a STUN detector that reports addr. The caller closes it.
func NewSTUN(addr netip.Addr) (*Server, error) { return NewSTUNOn(loopback, addr) }

// NewSTUNOn is NewSTUN on another loopback address, such as ::1.
func NewSTUNOn(listen, addr netip.Addr) (*Server, error) {
	conn, err := net.ListenPacket("udp", netip.AddrPortFrom(listen, 0).String())
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "stun:" + conn.LocalAddr().String(), closer: conn}
	s.Set(addr)
	go s.serveSTUN(conn)
	return s, nil
}

// Set changes the reported address. With the zero Addr, the server answers with an error.
func (s *Server) Set(addr netip.Addr) { s.addr.Store(&addr) }

// Requests counts the requests so far.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// Close stops the server.
func (s *Server) Close() { _ = s.closer.Close() }

func (s *Server) serveHTTP(w http.ResponseWriter, _ *http.Request) {
	s.requests.Add(1)
	if addr := *s.addr.Load(); addr.IsValid() {
		_, _ = fmt.Fprintln(w, addr)
	} else {
		http.Error(w, "no address", http.StatusServiceUnavailable)
	}
}

func (s *Server) serveSTUN(conn net.PacketConn) {
	buffer := make([]byte, 1500)
	for {
		size, from, err := conn.ReadFrom(buffer)
		if err != nil {
			return
		}
		request := new(stun.Message)
		if stun.Decode(buffer[:size], request) != nil || request.Type != stun.BindingRequest {
			continue
		}
		s.requests.Add(1)
		parts := []stun.Setter{request, stun.BindingError, stun.CodeServerError}
		if addr := *s.addr.Load(); addr.IsValid() {
			parts = []stun.Setter{request, stun.BindingSuccess, &stun.XORMappedAddress{IP: addr.AsSlice(), Port: from.(*net.UDPAddr).Port}}
		}
		if answer, err := stun.Build(parts...); err == nil {
			_, _ = conn.WriteTo(answer.Raw, from)
		}
	}
}
