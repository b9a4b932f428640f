package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
)

const (
	// maxQueued bounds the messages that wait for one sink.
	maxQueued = 100
	maxTries  = 5
	// postTimeout bounds one try.
	postTimeout = 10 * time.Second
)

var errQueueFull = errors.New("too many messages are waiting, so the oldest was dropped")

// client follows no redirect, which could take the message, or the address as a Referer, to another host.
var client = &http.Client{Timeout: postTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Sender delivers messages to one sink, in order. None of its errors has any part of the sink's address, nor of an answer's body.
type Sender struct {
	sink    Sink
	done    func(Message, error)
	queue   chan Message
	backOff delay.BackOff
}

// NewSender returns a sender that tells done of each message that it has delivered or given up.
func NewSender(sink Sink, done func(Message, error)) *Sender {
	return &Sender{sink: sink, done: done, queue: make(chan Message, maxQueued), backOff: delay.BackOff{First: time.Second, Max: time.Minute}}
}

// Send queues what the sink is told of the events. It never blocks. One goroutine at a time may call it.
func (s *Sender) Send(events []Event, owner, url string) {
	for _, message := range s.sink.messages(events, owner, url) {
		if len(s.queue) == maxQueued {
			select {
			case oldest := <-s.queue:
				s.done(oldest, errQueueFull)
			default:
			}
		}
		s.queue <- message
	}
}

// Run delivers until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case message := <-s.queue:
			s.done(message, s.deliver(ctx, message))
		}
	}
}

// Drain delivers what is queued, and gives up the rest when ctx ends. It is not called beside Run.
func (s *Sender) Drain(ctx context.Context) {
	for len(s.queue) > 0 {
		message := <-s.queue
		s.done(message, s.deliver(ctx, message))
	}
}

func (s *Sender) deliver(ctx context.Context, message Message) error {
	for try := 1; ; try++ {
		err := s.post(ctx, message)
		passing, mayPass := errors.AsType[*passingError](err)
		if !mayPass || try == maxTries {
			return err
		}
		if delay.Sleep(ctx, max(s.backOff.After(try), min(passing.retryAfter, s.backOff.Max))) != nil {
			return err
		}
	}
}

// passingError is a failure that another try may mend.
type passingError struct {
	error
	retryAfter time.Duration
}

func (s *Sender) post(ctx context.Context, message Message) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	address, err := s.sink.URL(ctx)
	if err != nil {
		return &passingError{error: err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "https" && request.URL.Scheme != "http" {
		return errors.New("its url is not an http or https URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return &passingError{error: withoutAddress(err)}
	}
	defer response.Body.Close()

	err = fmt.Errorf("the receiver answered with status %d", response.StatusCode)
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fmt.Errorf("%w, and redirects are not followed", err)
	case status/100 == 5 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // without it, the back-off decides
		return &passingError{error: err, retryAfter: time.Duration(seconds) * time.Second}
	}
	return err
}

// withoutAddress rewords an error of the HTTP client. Those name the URL or its host, and at some services the host is the secret.
func withoutAddress(err error) error {
	var errno syscall.Errno
	var netErr net.Error
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("the controller stopped")
	case errors.As(err, new(*net.DNSError)):
		return errors.New("the receiver's host name does not resolve")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the receiver's certificate is not trusted")
	case errors.As(err, &netErr) && netErr.Timeout():
		return errors.New("the receiver did not answer in time")
	case errors.As(err, &errno):
		return fmt.Errorf("the receiver cannot be reached: %w", errno)
	}
	return errors.New("the receiver gave no valid answer")
}
