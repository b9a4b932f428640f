package forgetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// callAll calls each method that makes a request on every forge, and returns the errors by method.
func callAll(ctx context.Context, forge Forge, pull gitsync.Pull) map[string]error {
	errs := map[string]error{}
	_, errs["OpenPulls"] = forge.OpenPulls(ctx)
	_, errs["MergedPull"] = forge.MergedPull(ctx, pull.Head)
	_, errs["RecentMerges"] = forge.RecentMerges(ctx, time.Time{})
	_, errs["Comment"] = forge.Comment(ctx, pull.Number)
	errs["SetComment"] = forge.SetComment(ctx, pull.Number, "plan")
	errs["SetStatus"] = forge.SetStatus(ctx, pull.Head, gitsync.Status{Verdict: gitsync.Success})
	_, _, errs["ChangedPaths"] = forge.ChangedPaths(ctx, pull)
	_, _, errs["CommitSubjects"] = forge.CommitSubjects(ctx, pull)
	_, errs["Approvals"] = forge.Approvals(ctx, pull.Number)
	_, errs["IsMember"] = forge.IsMember(ctx, "acme/team", "alice")
	_, errs["PullUpdates"] = forge.PullUpdates(ctx)
	return errs
}

// answering is a transport that gives one answer to every request.
func answering(code int, body string) http.RoundTripper {
	return forgehttp.TransportFunc(func(r *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
	})
}

// checkFailures makes sure that no failure passes for an empty answer or a hidden team, and that none shows the token.
func checkFailures(s *suite) {
	const wrong = "0123456789abcdef0123456789abcdef01234567"
	number := s.open()
	pull := gitsync.Pull{Number: number, Head: s.Head(number)}
	for failure, transport := range map[string]http.RoundTripper{
		"a refused token":                 http.DefaultTransport,
		"a refusal that quotes the token": answering(http.StatusBadRequest, fmt.Sprintf(`{"message":"not %s"}`, wrong)),
		"an outage":                       answering(http.StatusBadGateway, "<html>"),
		"a proxy's login page":            answering(http.StatusOK, "<html>"),
	} {
		forge := s.Connect(Client{Owner: owner, Token: fixed(wrong), Transport: transport})
		for method, err := range callAll(s.Context(), forge, pull) {
			if err == nil || errors.Is(err, gitsync.ErrTeamHidden) || strings.Contains(err.Error(), wrong) {
				s.Errorf("%s, with %s: got %v", method, failure, err)
			}
		}
	}

	down := s.Connect(Client{Owner: owner, Token: fixed(s.Token()), Transport: answering(http.StatusBadGateway, "<html>")})
	errs := callAll(s.Context(), down, pull)
	for method, err := range errs {
		s.failsWith(method+" in an outage", err, "502")
	}
	for _, method := range []string{"Comment", "SetComment", "Approvals"} {
		s.failsWith(method+" in an outage", errs[method], gitsync.LinksOf(down).PullReference(number))
	}

	token := wrong
	forge := s.Connect(Client{Owner: owner, Token: func(context.Context) (string, error) { return token + "\n", nil }, Transport: http.DefaultTransport})
	s.fails("a refused token", forge.SetComment(s.Context(), number, "plan"))
	token = s.Token()
	s.ok(forge.SetComment(s.Context(), number, "plan"))
}
