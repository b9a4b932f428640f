package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
)

const (
	statusTokenVariable = "ZONEGATE_STATUS_TOKEN" //nolint:gosec // a variable's name
	statusTimeout       = 30 * time.Second
	maxStatusAnswer     = 256 << 20
)

func (a *app) statusCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show a running controller's teams, and what is wrong",
		Long: `Ask a running controller for its status. If that needs a token, set $` + statusTokenVariable + `.

Exit 1 if the status cannot be read, or if there is no leader, an error or a Degraded team.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			raw, err := a.statusURL(address)
			if err != nil {
				return err
			}
			status, err := fetchStatus(cmd.Context(), raw, strings.TrimSpace(os.Getenv(statusTokenVariable)))
			if err != nil {
				return fmt.Errorf("cannot read the status from %s: %w", raw, err)
			}
			switch a.output {
			case formatJSON:
				err = report.StatusJSON(a.stdout, status)
			case formatMarkdown:
				_, err = io.WriteString(a.stdout, report.StatusMarkdown(status))
			default:
				_, err = io.WriteString(a.stdout, report.StatusText(status, math.MaxInt))
			}
			if health, _ := status.Verdict(); err == nil && health == reconcile.Degraded {
				return exitError
			}
			return err
		},
	}
	cmd.Flags().StringVar(&address, "url", "", "the `URL` of the status page (default: the configuration's listen.status, or http://127.0.0.1:8080)")
	return cmd
}

// statusURL finds /raw from the page's address or, given none, from the configuration.
func (a *app) statusURL(address string) (*url.URL, error) {
	if address == "" {
		if err := a.loadConfig(); err != nil {
			return nil, err
		}
		host, port, err := net.SplitHostPort(a.config.Listen.Status)
		if err != nil {
			return nil, errors.New("the configuration turns listen.status off; give --url")
		}
		if ip, _ := netip.ParseAddr(host); host == "" || ip.IsUnspecified() {
			host = "127.0.0.1"
		}
		address = (&url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}).String()
	}
	// The address is not repeated in errors, since it may hold a token.
	page, err := url.Parse(address)
	if err != nil || page.Scheme != "http" && page.Scheme != "https" || page.Hostname() == "" {
		return nil, errors.New("--url must be an http or https URL, such as http://127.0.0.1:8080")
	}
	if page.User != nil || page.RawQuery != "" {
		return nil, errors.New("--url takes no user, password or query; put the token in $" + statusTokenVariable)
	}
	raw := page.JoinPath("raw")
	raw.RawQuery, raw.Fragment = "records=false", ""
	return raw, nil
}

// askController returns only an answer with the code 200. The caller closes its body.
func askController(ctx context.Context, route *url.URL, token string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, route.String(), nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	client := http.Client{Timeout: statusTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		if failure := new(url.Error); errors.As(err, &failure) {
			err = failure.Err // the caller names the URL
		}
		return nil, fmt.Errorf("%w; check that the controller runs there, or give --url", err)
	}
	if err := refusalIn(response, token); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

func refusalIn(response *http.Response, token string) error {
	switch code := response.StatusCode; {
	case response.Header.Get(refusalHeader) != "":
		return errors.New(response.Header.Get(refusalHeader))
	case code == http.StatusUnauthorized && token == "":
		return errors.New("it needs a token; set $" + statusTokenVariable)
	case code == http.StatusUnauthorized:
		return errors.New("it refused the token in $" + statusTokenVariable)
	case code == http.StatusServiceUnavailable:
		return errors.New("HTTP 503: the controller cannot read its statusToken, or a proxy cannot reach it")
	case code/100 == 3:
		return fmt.Errorf("HTTP %d: redirects are not followed; give the final address as --url", code)
	case code != http.StatusOK:
		return fmt.Errorf("HTTP %d %s", code, http.StatusText(code))
	}
	return nil
}

func fetchStatus(ctx context.Context, raw *url.URL, token string) (status report.Status, err error) {
	response, err := askController(ctx, raw, token)
	if err != nil {
		return status, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(http.MaxBytesReader(nil, response.Body, maxStatusAnswer)).Decode(&status); err != nil {
		return status, fmt.Errorf("the answer is not a whole Zonegate status: %w", err)
	}
	if status.Teams == nil || status.Problems == nil {
		return status, errors.New("the answer is not a Zonegate status: it has no list of teams or of problems")
	}
	return status, nil
}
