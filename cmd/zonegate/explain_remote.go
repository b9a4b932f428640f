package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones/record"
)

// explainAt prints the explanation that the controller with the status page at an address gives.
func (a *app) explainAt(ctx context.Context, address string, name record.Name) error {
	raw, err := a.statusURL(address)
	if err != nil {
		return err
	}
	route := raw.ResolveReference(&url.URL{Path: "explain", RawQuery: url.Values{"name": {string(name)}, "format": {string(a.output)}}.Encode()})
	text, header, err := fetchExplanation(ctx, route)
	if err != nil {
		return fmt.Errorf("cannot get an explanation from %s: %w", route, err)
	}
	basis := "this is the controller's view, at commit " + gitsync.Hash(header.Get(commitHeader)).Short()
	if readAt := header.Get(readAtHeader); readAt != "" {
		basis += ", with the zone as read at " + readAt
	}
	a.warnf("%s", basis)
	if _, err := a.stdout.Write(text); err != nil {
		return err
	}
	if header.Get(completeHeader) != "true" {
		return exitError
	}
	return nil
}

func fetchExplanation(ctx context.Context, route *url.URL) ([]byte, http.Header, error) {
	response, err := askController(ctx, route, strings.TrimSpace(os.Getenv(statusTokenVariable)))
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.Header.Get(commitHeader) == "" {
		return nil, nil, errors.New("the answer is not Zonegate's")
	}
	text, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxStatusAnswer))
	return text, response.Header, err
}
