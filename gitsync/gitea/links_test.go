package gitea_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gitea"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
)

// The forge reaches the API through a proxy, at another port and under a sub-path.
func TestLinksOpenOnGitea(t *testing.T) {
	s := giteatest.Start(t)
	s.MakePublic()
	root := strings.TrimSuffix(s.APIURL, "/api/v1")
	proxy := httptest.NewServer(http.StripPrefix("/git", &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(must(url.Parse(root))) },
	}))
	defer proxy.Close()
	proxied := options(s)
	proxied.APIURL = proxy.URL + "/git/api/v1"
	f := must(gitea.New(proxied))
	equal(t, "the first guess", f.Links().Home, proxy.URL+"/git/acme/dns")
	must(f.OpenPulls(t.Context()))
	links := f.Links()
	equal(t, "the home page", links.Home, root+"/acme/dns")

	const path = "zones/a (é)+&.yaml"
	number := s.OpenForkPull("A title to find", map[string]string{path: "first: 1\nsecond: 2\n"})
	head := s.Head(number)
	equal(t, "the pull request's page", links.Pull(number), must(f.OpenPulls(t.Context()))[0].URL)
	for address, want := range map[string]string{
		links.Pull(number):        "A title to find",
		links.Commit(head):        "A title to find",
		links.File(head, path, 2): `id="L2"`,
	} {
		response, err := http.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		page := must(io.ReadAll(response.Body))
		response.Body.Close()
		if response.StatusCode != http.StatusOK || !strings.Contains(string(page), want) {
			t.Errorf("%s gives %s, and should show %q", address, response.Status, want)
		}
	}
}
