package forgetest

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// owner is the installation that a check speaks for, unless it names another.
const owner = "prod"

// suite is one running check.
type suite struct {
	*testing.T
	Driver
	// writes counts the requests other than GET, from all clients of this check.
	writes atomic.Int32
	// files counts the files that newFile has named.
	files int
}

func fixed(secret string) Secret { return func(context.Context) (string, error) { return secret, nil } }

func isWrite(r *http.Request) bool { return r.Method != http.MethodGet }

// start makes a client, as after a restart.
func (s *suite) start() Forge { return s.startAs(owner) }

func (s *suite) startAs(owner string) Forge {
	return s.Connect(Client{Owner: owner, Token: fixed(s.Token()), Transport: forgehttp.TransportFunc(s.send)})
}

// startWith makes a client whose writes go to the function. That can pass them on to send.
func (s *suite) startWith(write forgehttp.TransportFunc) Forge {
	transport := func(r *http.Request) (*http.Response, error) {
		if isWrite(r) {
			return write(r)
		}
		return s.send(r)
	}
	return s.Connect(Client{Owner: owner, Token: fixed(s.Token()), Transport: forgehttp.TransportFunc(transport)})
}

func (s *suite) send(r *http.Request) (*http.Response, error) {
	if isWrite(r) {
		s.writes.Add(1)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// newFile names a file that no other change of any check has, so that nothing conflicts.
func (s *suite) newFile() string {
	s.files++
	return fmt.Sprintf("%s/%d.yaml", strings.ReplaceAll(s.Name(), "/", "-"), s.files)
}

// adding is a change that adds a new file.
func (s *suite) adding() map[string]string {
	name := s.newFile()
	return map[string]string{name: name + "\n"}
}

// open opens an ordinary pull request.
func (s *suite) open() int { return s.Open(Change{Title: "Change", Files: s.adding()}) }

// merge merges in the forge's first way.
func (s *suite) merge(number int) gitsync.Hash { return s.Merge(number, s.MergeMethods()[0]) }

func (s *suite) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) fails(what string, err error) {
	s.Helper()
	if err == nil {
		s.Errorf("%s gave no error", what)
	}
}

// failsWith also wants the error to give its cause.
func (s *suite) failsWith(what string, err error, cause string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		s.Errorf("%s: got %v, want an error with %q", what, err, cause)
	}
}

// equal takes an empty slice or map for the same as nil.
func equal[T any](s *suite, what string, got, want T) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

// await waits for what a server does in the background.
func (s *suite) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}
