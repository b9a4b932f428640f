package audit

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/zonegate/zonegate/zones/record"
)

const (
	// tries is how often a question is asked that gets no clear answer.
	tries = 2
	// inFlight bounds the questions that wait for an answer.
	inFlight = 32
	// udpSize is small enough not to be fragmented.
	udpSize = 1232
)

var errTimeout = errors.New("the resolver did not answer in time")

// Resolver asks one recursive resolver. It follows no referral, so nothing is sent to any other address.
type Resolver struct {
	Addr netip.AddrPort
	// Rate bounds the queries in a second.
	Rate rate.Limit
	// Timeout bounds one query, and Budget all of them together.
	Timeout, Budget time.Duration
}

// NewResolver returns a resolver with the bounds that the manual gives.
func NewResolver(addr netip.AddrPort) Resolver {
	return Resolver{Addr: addr, Rate: 50, Timeout: 4 * time.Second, Budget: 2 * time.Minute}
}

// Ask asks the questions in order, until the budget is spent or ctx ends. The result is never nil.
func (r Resolver) Ask(ctx context.Context, questions []record.Key) Answers {
	ctx, cancel := context.WithTimeout(ctx, r.Budget)
	defer cancel()
	pace := rate.NewLimiter(r.Rate, 1)
	answers := Answers{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(inFlight)
	for _, question := range questions {
		group.Go(func() error {
			answer := r.ask(ctx, pace, question)
			mu.Lock()
			defer mu.Unlock()
			answers[question] = answer
			return nil
		})
	}
	_ = group.Wait() // a failure is an answer
	return answers
}

func (r Resolver) ask(ctx context.Context, pace *rate.Limiter, question record.Key) Answer {
	var answer Answer
	for range tries {
		reply, err := r.exchange(ctx, pace, "udp", question)
		if err == nil && reply.Truncated {
			reply, err = r.exchange(ctx, pace, "tcp", question)
		}
		answer = Answer{Err: err}
		if err == nil {
			answer = readReply(question.Name, reply)
		}
		if answer.Err == nil {
			break
		}
	}
	return answer
}

func (r Resolver) exchange(ctx context.Context, pace *rate.Limiter, network string, question record.Key) (*dns.Msg, error) {
	if pace.Wait(ctx) != nil {
		return nil, errNotAsked
	}
	query := new(dns.Msg).SetQuestion(question.Name.FQDN(), dns.StringToType[string(question.Type)]).SetEdns0(udpSize, false)
	query.CheckingDisabled = true
	client := dns.Client{Net: network, Timeout: r.Timeout}
	reply, _, err := client.ExchangeContext(ctx, query, r.Addr.String())
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, errTimeout
	case err != nil:
		// The error of a socket names its local port, which would make each run's output differ.
		if cause, ok := errors.AsType[*os.SyscallError](err); ok {
			err = cause.Err
		}
		return nil, fmt.Errorf("the resolver cannot be asked: %w", err)
	case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError && len(reply.Question) == 0:
		return reply, nil // a refusal need not repeat the question
	case !reply.Response || len(reply.Question) != 1 || nameOf(reply.Question[0].Name) != question.Name:
		return nil, errors.New("the resolver answered another question")
	}
	return reply, nil
}
