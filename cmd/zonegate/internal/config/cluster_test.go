package config

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

func TestNamespace(t *testing.T) {
	t.Setenv("POD_NAMESPACE", "dns")
	if got := mustParse(t, minimal+"cluster: {}").Cluster.Namespace; got != "dns" {
		t.Errorf("got %q", got)
	}
	t.Setenv("POD_NAMESPACE", "$(NAME)")
	if got := mustParse(t, minimal+"cluster: {namespace: own}").Cluster.Namespace; got != "own" {
		t.Errorf("got %q", got)
	}
	for text, want := range map[string]string{
		"cluster: {}":                  "$POD_NAMESPACE",
		"cluster: {namespace: A.b}":    "lower-case",
		"statusToken: {secret: a/b/c}": "needs a cluster section",
		"cluster: {namespace: n}\nstatusToken: {secret: a/hunter2}": "NAMESPACE/NAME/KEY",
		"cluster: {namespace: n}\nstatusToken: {secret: a/../c}":    "NAMESPACE/NAME/KEY",
	} {
		if _, err := Parse("c.yaml", []byte(minimal+text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestSecretCredential(t *testing.T) {
	server := kubetest.Start(t)
	server.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: page, namespace: kube-system}, stringData: {token: "hunter2\n"}}`)
	c := mustParse(t, minimal+fmt.Sprintf("statusToken: {secret: kube-system/page/token}\ncluster: {kubeconfig: %q}", server.Kubeconfig))
	if got, err := c.StatusToken(t.Context()); got != "hunter2" || err != nil || c.Redactor.Redact(got) != "[redacted]" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestForgeRequestsAreObserved(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, err := strconv.Atoi(r.URL.Query().Get("status"))
		if err != nil {
			status = http.StatusUnauthorized
		}
		w.WriteHeader(status)
	}))
	defer server.Close()
	t.Setenv("FORGE", "token")
	forge := mustParse(t, minimal+fmt.Sprintf("forge: {type: github, repository: a/b, apiURL: %q, token: {env: FORGE}}", server.URL)).Forge
	var seen string
	forge.Observe = func(method string, _ time.Duration, err error) { seen = fmt.Sprint(method, " ", err != nil) }
	if _, err := forge.Client.OpenPulls(t.Context()); err == nil || seen != "GET true" {
		t.Errorf("the client's request gave %v, and was seen as %q", err, seen)
	}
	client := http.Client{Transport: observedTransport{forge, http.DefaultTransport}}
	for status, failed := range map[int]bool{200: false, 304: false, 404: false, 401: true, 403: true, 429: true, 502: true} {
		response, err := client.Head(fmt.Sprint(server.URL, "?status=", status))
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); seen != fmt.Sprint("HEAD ", failed) {
			t.Errorf("%d was seen as %q", status, seen)
		}
	}
}
