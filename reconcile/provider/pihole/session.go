package pihole

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

const (
	seatsExceeded httpapi.Code = "api_seats_exceeded"
	// A refusal has the name of a setting as its whole hint if the environment sets that.
	hostsKey  httpapi.Code = "dns.hosts"
	cnamesKey httpapi.Code = "dns.cnameRecords"

	// noSession is sent in place of a session id when there is none. A Pi-hole without a password takes any.
	noSession = "no-session"
)

// session is the one login that all of a Provider's calls share. They take turns, so that two never log in at
// once, and a Write for one zone cannot undo that for another.
type session struct {
	password provider.Credential
	// api sends the session id, and scrubs it from errors. login has a client of its own, which shows no text of an
	// answer, because a password need not be of a form that a client can scrub.
	api, login *httpapi.Client
	// turn holds a token while a call runs, and guards id.
	turn chan struct{}
	// id is "" while there is no session.
	id string
}

func newSession(options Options) (*session, error) {
	base, err := httpapi.Origin(options.URL, "http://192.0.2.53")
	if err != nil {
		return nil, err
	}
	s := &session{password: options.Password, turn: make(chan struct{}, 1)}
	client := httpapi.Options{
		URL:        base + "/api",
		Credential: func(context.Context) (string, error) { return cmp.Or(s.id, noSession), nil },
		Authorize:  func(header http.Header, id string) { header.Set("X-FTL-SID", id) },
		Explain:    explain,
		Backoff:    cmp.Or(options.Backoff, defaultBackoff),
	}
	s.api, err = httpapi.New(client)
	if err != nil {
		return nil, err
	}
	client.Anonymous = true
	client.Explain = func(body []byte) httpapi.Explanation { return httpapi.Explanation{Codes: explain(body).Codes} }
	s.login, err = httpapi.New(client)
	return s, err
}

func (s *session) inTurn(ctx context.Context, work func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return work()
	case <-ctx.Done():
		return fmt.Errorf("%w: not sent: %w", provider.ErrUnavailable, ctx.Err())
	}
}

// use runs attempt, which may call send, and runs it again after a transient failure.
func (s *session) use(ctx context.Context, attempt func() error) error {
	return s.inTurn(ctx, func() error { return s.api.Retry(ctx, attempt) })
}

// send makes one request. If Pi-hole asks for a login, as it does at first and when the session has expired, send
// logs in and makes it again. So a password is only ever sent to a Pi-hole that is up and wants one.
func (s *session) send(ctx context.Context, request httpapi.Request) error {
	_, err := s.api.Once(ctx, request)
	if httpapi.Status(err) != http.StatusUnauthorized {
		return err
	}
	s.id = ""
	if err := s.logIn(ctx); err != nil {
		return err
	}
	_, err = s.api.Once(ctx, request)
	return err
}

// logIn returns no error that is retried, as each login whose answer is lost takes a session for half an hour.
func (s *session) logIn(ctx context.Context) error {
	if s.password == nil {
		return fmt.Errorf("%w: this Pi-hole needs a password, and the configuration gives none", provider.ErrAuth)
	}
	password, err := s.password(ctx)
	if err != nil {
		return fmt.Errorf("%w: cannot read it: %w", provider.ErrAuth, err)
	}
	var answer struct {
		Session struct {
			ID string `json:"sid"`
		} `json:"session"`
	}
	_, err = s.login.Once(ctx, httpapi.Request{Method: http.MethodPost, Path: "/auth", Body: map[string]string{"password": password}, Into: &answer})
	switch {
	case err == nil:
		s.id = answer.Session.ID
		return nil
	case httpapi.HasCode(err, seatsExceeded):
		return fmt.Errorf("%w: all of Pi-hole's sessions are taken; end some in its settings, or raise webserver.api.max_sessions", provider.ErrUnavailable)
	case httpapi.Status(err) == http.StatusUnauthorized:
		return fmt.Errorf("%w: Pi-hole does not take the password", provider.ErrAuth)
	case httpapi.Status(err) == http.StatusBadRequest:
		return fmt.Errorf("%w: Pi-hole wants more than the password; with two-factor authentication, use an app password", provider.ErrAuth)
	}
	return fmt.Errorf("cannot log in: %w", httpapi.WithKind(err, provider.ErrUnavailable))
}

// end logs out. It retries, because a Pi-hole that is restarting after the last write keeps its sessions.
func (s *session) end(ctx context.Context) error {
	return s.inTurn(ctx, func() error {
		if s.id == "" {
			return nil
		}
		_, err := s.api.Do(ctx, httpapi.Request{Method: http.MethodDelete, Path: "/auth", Repeatable: true})
		if err != nil && httpapi.Status(err) != http.StatusUnauthorized {
			return fmt.Errorf("cannot log out: %w", err)
		}
		s.id = ""
		return nil
	})
}

func explain(body []byte) httpapi.Explanation {
	var answer struct {
		Error struct {
			Key     httpapi.Code `json:"key"`
			Message string       `json:"message"`
			Hint    string       `json:"hint"`
		} `json:"error"`
	}
	if json.Unmarshal(body, &answer) != nil {
		return httpapi.Explanation{}
	}
	cause := answer.Error
	return httpapi.Explanation{
		Message: strings.Trim(cause.Message+": "+cause.Hint, ": "),
		Codes:   []httpapi.Code{cause.Key, httpapi.Code(cause.Hint)},
	}
}
