package httpapi

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
)

func TestCodesDoNotDependOnTheMessage(t *testing.T) {
	// The message names another code, and is long enough to be cut.
	message := "other " + secret + strings.Repeat(" and so on", maxErrorText)
	client, _ := scripted(t, Options{}, reply{status: http.StatusBadRequest})
	client.options.Explain = func([]byte) Explanation { return Explanation{Message: message, Codes: []Code{"first", "second"}} }
	_, err := client.Do(t.Context(), Request{Method: http.MethodPost, Path: "/"})
	if !HasCode(err, "other", "second") || HasCode(err, "other") || HasCode(nil, "first") {
		t.Errorf("wrong codes in %v", err)
	}

	stale := WithKind(err, provider.ErrStale)
	want := strings.Replace(err.Error(), provider.ErrRefused.Error(), provider.ErrStale.Error(), 1)
	if !errors.Is(stale, provider.ErrStale) || errors.Is(stale, provider.ErrRefused) || stale.Error() != want || strings.Contains(stale.Error(), secret) {
		t.Errorf("got %v, want %s", stale, want)
	}
}
