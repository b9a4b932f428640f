package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// drainTime is how long a request may go on after the signal to stop.
const drainTime = 5 * time.Second

// endpoint is one listener; name is its key under "listen".
type endpoint struct {
	name, address string
	handler       http.Handler
	// bound, if set, is told the address before anything is served.
	bound func(netip.AddrPort)
}

func statusHandler(ready func() bool, metrics, page, explain http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", page)
	mux.Handle("GET /raw", page)
	mux.Handle("GET /explain", explain)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /metrics", metrics)
	return mux
}

func webhookHandler(deliveries http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /webhook", deliveries)
	return mux
}

// start binds the address and serves until stop is called. If serving ends by itself, fail is told why.
func (e endpoint) start(log *slog.Logger, fail func(error)) (stop func(), err error) {
	listener, err := net.Listen("tcp", e.address)
	if err != nil {
		return nil, fmt.Errorf("listen.%s: %w", e.name, err)
	}
	log.Info("listening", "listener", e.name, "address", listener.Addr().String())
	if address, isTCP := listener.Addr().(*net.TCPAddr); isTCP && e.bound != nil {
		e.bound(address.AddrPort())
	}
	server := &http.Server{
		Handler:           e.handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			fail(fmt.Errorf("listen.%s: %w", e.name, err))
		}
	}()
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainTime)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
		<-done
	}, nil
}
