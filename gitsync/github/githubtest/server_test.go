package githubtest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gittest"
)

func TestRefusesWhatGitHubRefuses(t *testing.T) {
	repo, err := gittest.Init(t.TempDir(), "main")
	if err != nil {
		t.Fatal(err)
	}
	tip, err := repo.Commit("main", "", "Start", map[string]string{"a": "a"})
	if err != nil {
		t.Fatal(err)
	}
	s := NewServer(repo, Options{})
	defer s.Close()
	if _, err := s.OpenPull("Change", map[string]string{"a": "b"}); err != nil {
		t.Fatal(err)
	}
	statuses := "statuses/" + string(tip)
	for i, c := range []struct {
		token, path, body string
		want              int
	}{
		{DefaultToken, "issues/1/comments", `{"body":"x"}`, 201},
		{"wrong", "issues/1/comments", `{"body":"x"}`, 401},
		{DefaultToken, "issues/2/comments", `{"body":"x"}`, 404},
		{DefaultToken, "issues/1/comments", `{"body":"` + strings.Repeat("x", 65537) + `"}`, 422},
		{DefaultToken, statuses, `{"state":"success"}`, 201},
		{DefaultToken, statuses, `{"state":"fine"}`, 422},
		{DefaultToken, statuses, `{"state":"success","description":"🚫"}`, 422},
		{DefaultToken, statuses, `{"state":"success","description":"` + strings.Repeat("x", 141) + `"}`, 422},
		{DefaultToken, "statuses/" + strings.Repeat("a", 40), `{"state":"success"}`, 422},
	} {
		r, err := http.NewRequest(http.MethodPost, s.URL+"/repos/acme/dns/"+c.path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		r.Header.Set("Authorization", "Bearer "+c.token)
		resp, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if resp.StatusCode != c.want {
			t.Errorf("case %d: got %d, want %d", i, resp.StatusCode, c.want)
		}
	}
}
