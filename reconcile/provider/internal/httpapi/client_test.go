package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/zonegate/zonegate/reconcile/provider"
)

const secret = "s3cret/+token"

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// reply is a scripted answer; with no status, the request hangs.
type reply struct {
	status     int
	body, wait string
}

// scripted gives the replies in turn and repeats the last. It uses no socket, so that synctest's clock runs.
func scripted(t *testing.T, options Options, replies ...reply) (*Client, *[]time.Time) {
	t.Helper()
	options.URL, options.Explain = "http://127.0.0.1", func(body []byte) Explanation { return Explanation{Message: string(body)} }
	if options.Credential == nil {
		options.Credential = func(context.Context) (string, error) { return secret + "\n", nil }
	}
	client, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	var sent []time.Time
	client.http.Transport = transport(func(r *http.Request) (*http.Response, error) {
		if got := r.Header.Get("Authorization"); got != "Bearer "+secret {
			t.Errorf("Authorization is %q", got)
		}
		next := replies[min(len(sent), len(replies)-1)]
		sent = append(sent, time.Now())
		if next.status == 0 {
			<-r.Context().Done()
			return nil, r.Context().Err()
		}
		header := http.Header{"Retry-After": {next.wait}, "Location": {"/elsewhere"}}
		return &http.Response{StatusCode: next.status, Header: header, Body: io.NopCloser(strings.NewReader(next.body))}, nil
	})
	return client, &sent
}

func TestOutcomes(t *testing.T) {
	get, post := Request{Method: http.MethodGet}, Request{Method: http.MethodPost}
	put, list := Request{Method: http.MethodPut, Repeatable: true}, Request{Method: http.MethodGet, Into: new([]int)}
	ok, hang := reply{status: 200, body: "[1]"}, reply{}
	for name, c := range map[string]struct {
		request Request
		replies []reply
		want    error
		sent    int
	}{
		"401":                     {get, []reply{{status: 401}}, provider.ErrAuth, 1},
		"403":                     {post, []reply{{status: 403}}, provider.ErrAuth, 1},
		"404":                     {post, []reply{{status: 404}}, provider.ErrUnavailable, 1},
		"400 to a read":           {get, []reply{{status: 400}}, provider.ErrUnavailable, 1},
		"422 to a write":          {post, []reply{{status: 422}}, provider.ErrRefused, 1},
		"412":                     {put, []reply{{status: 412}}, provider.ErrStale, 1},
		"redirect":                {put, []reply{{status: 307}, ok}, provider.ErrUnavailable, 1},
		"read recovers":           {list, []reply{{status: 502}, hang, {status: 429}, ok}, nil, 4},
		"read gives up":           {get, []reply{{status: 500}}, provider.ErrUnavailable, maxAttempts},
		"throttled write":         {post, []reply{{status: 429}, ok}, nil, 2},
		"throttled, then refused": {post, []reply{{status: 429}, {status: 400}}, provider.ErrRefused, 2},
		"write timed out":         {post, []reply{hang, ok}, provider.ErrUnavailable, 1},
		"write met a 500":         {post, []reply{{status: 500}, ok}, provider.ErrUnavailable, 1},
		"repeatable write":        {put, []reply{hang, ok}, nil, 2},
		"in doubt, then refused":  {put, []reply{hang, {status: 429}, {status: 409}}, provider.ErrUnavailable, 3},
		"in doubt, then stale":    {put, []reply{{status: 504}, {status: 412}}, provider.ErrUnavailable, 2},
		"asked to wait an hour":   {get, []reply{{status: 429, wait: "3600"}, ok}, provider.ErrUnavailable, 1},
		"null":                    {list, []reply{{status: 200, body: "null"}}, provider.ErrUnavailable, maxAttempts},
		"cut JSON":                {list, []reply{{status: 200, body: "[1,"}}, provider.ErrUnavailable, maxAttempts},
		"too large":               {list, []reply{{status: 200, body: "[1,2,3,4]"}}, provider.ErrUnavailable, maxAttempts},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, sent := scripted(t, Options{MaxBody: 8}, c.replies...)
				_, err := client.Do(t.Context(), c.request)
				for _, kind := range []error{nil, provider.ErrAuth, provider.ErrRefused, provider.ErrStale, provider.ErrUnavailable} {
					if errors.Is(err, kind) != errors.Is(c.want, kind) || len(*sent) != c.sent {
						t.Fatalf("got %v after %d requests, want %v after %d", err, len(*sent), c.want, c.sent)
					}
				}
			})
		})
	}
}

func TestWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := time.Now().Add(50 * time.Second).UTC().Format(http.TimeFormat)
		client, sent := scripted(t, Options{Backoff: time.Second},
			reply{status: 503, wait: date}, reply{status: 429, wait: "20"}, reply{status: 500, wait: "soon"}, reply{status: 500}, reply{status: 204})
		if _, err := client.Do(t.Context(), Request{Method: http.MethodGet}); err != nil {
			t.Fatal(err)
		}
		for i, want := range []time.Duration{50 * time.Second, 20 * time.Second, 4 * time.Second, 8 * time.Second} {
			if got := (*sent)[i+1].Sub((*sent)[i]); got < want || got > want+want/4 {
				t.Errorf("wait %d was %s, want about %s", i+1, got, want)
			}
		}
	})
}

func TestNoMinuteExceedsTheRate(t *testing.T) {
	for _, limit := range []int{1, 2, 30, 900} {
		synctest.Test(t, func(t *testing.T) {
			client, sent := scripted(t, Options{RequestsPerMinute: limit}, reply{status: 204})
			for range 3 * limit {
				if _, err := client.Do(t.Context(), Request{Method: http.MethodGet}); err != nil {
					t.Fatal(err)
				}
			}
			for i, at := range (*sent)[limit:] {
				if span := at.Sub((*sent)[i]); span < time.Minute || span > 2*time.Minute {
					t.Fatalf("%d requests took %s", limit+1, span)
				}
			}
		})
	}
}

func TestCancellation(t *testing.T) {
	for _, first := range []reply{{}, {status: 500}, {status: 429, wait: "30"}} {
		synctest.Test(t, func(t *testing.T) {
			client, sent := scripted(t, Options{Backoff: time.Minute}, first)
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			_, err := client.Do(ctx, Request{Method: http.MethodGet})
			if !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, provider.ErrUnavailable) || len(*sent) != 1 || time.Since(start) != time.Second {
				t.Errorf("got %v after %d requests and %s", err, len(*sent), time.Since(start))
			}
		})
	}
}

func TestErrorTextIsSafe(t *testing.T) {
	// The secret is moved across the place where the text is cut.
	for pad := maxErrorText - 80; pad < maxErrorText; pad++ {
		body := "a\r\n\x1b\xff" + url.QueryEscape(secret) + strings.Repeat("x", pad) + secret + strings.Repeat("é", 500)
		client, _ := scripted(t, Options{}, reply{status: 401, body: body})
		_, err := client.Do(t.Context(), Request{Method: http.MethodGet})
		text := fmt.Sprint(err)
		if Status(err) != 401 || strings.Contains(text, "s3") || strings.ContainsAny(text, "\r\n\x1b") || len(text) > maxErrorText+30 || !utf8.ValidString(text) {
			t.Fatalf("got %q", text)
		}
	}
}

func TestBadCredentialSendsNothing(t *testing.T) {
	for value, readErr := range map[string]error{" ": nil, "s3cret\nmore": nil, secret: errors.New("bad " + secret)} {
		client, sent := scripted(t, Options{Credential: func(context.Context) (string, error) { return value, readErr }}, reply{status: 204})
		_, err := client.Do(t.Context(), Request{Method: http.MethodGet})
		if !errors.Is(err, provider.ErrAuth) || strings.Contains(err.Error(), "s3cret") || len(*sent) > 0 {
			t.Errorf("%q: got %v after %d requests", value, err, len(*sent))
		}
	}
}
