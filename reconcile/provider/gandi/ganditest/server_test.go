package ganditest_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
)

// The provider's tests prove little unless the stand-in punishes what Gandi does.
func TestStrictness(t *testing.T) {
	const address = `{"rrset_values":["192.0.2.1"]}`
	for _, c := range []struct {
		method, path, body string
		status, setsLeft   int
	}{
		{"POST", "/www/A", address, 200, 3},
		{"POST", "/www/A", `{"rrset_values":["192.0.2.2"]}`, 409, 3},
		{"PUT", "/WWW/A", address, 201, 4},
		{"PUT", "/www/A", `{"rrset_ttl":60,"rrset_values":["192.0.2.1"]}`, 400, 3},
		{"PUT", "/www/A", `{"rrset_values":["nonsense"]}`, 400, 3},
		{"PUT", "/www/A", `{}`, 400, 3},
		{"PUT", "/www/TXT", `{"rrset_values":["é"]}`, 400, 3},
		{"PUT", "/www/TXT", `{"rrset_values":["\"open"]}`, 400, 3},
		{"PUT", "/www/CNAME", `{"rrset_values":["a."]}`, 400, 3},
		{"PUT", "/x/ALIAS", `{"rrset_values":["a."]}`, 400, 3},
		{"PUT", "/@/NS", `{"rrset_values":["a."]}`, 400, 3},
		{"PUT", "/www", `{"items":[{"rrset_type":"A","rrset_values":["192.0.2.1"]}]}`, 201, 2},
		{"PUT", "", `{"items":[]}`, 201, 0},
		{"DELETE", "/WWW/A", "", 404, 3},
		{"DELETE", "/www", "", 204, 1},
		{"DELETE", "/", "", 204, 0},
	} {
		server := ganditest.NewServer(ganditest.Options{Token: "t", RequestsPerMinute: 1})
		server.Put("example.com",
			ganditest.Record{Name: "www", Type: "A", TTL: 10800, Values: []string{"192.0.2.1"}},
			ganditest.Record{Name: "www", Type: "TXT"}, ganditest.Record{Name: "@", Type: "TXT"})
		for _, want := range []int{c.status, http.StatusTooManyRequests} {
			request, err := http.NewRequest(c.method, server.URL+"/v5/livedns/domains/example.com/records"+c.path, strings.NewReader(c.body))
			if err != nil {
				t.Fatal(err)
			}
			request.Header = http.Header{"Authorization": {"Bearer t"}, "Content-Type": {"application/json"}}
			answer, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			answer.Body.Close()
			if left := len(server.Records("example.com")); answer.StatusCode != want || left != c.setsLeft {
				t.Errorf("%+v: got status %d for %d, and %d sets", c, answer.StatusCode, want, left)
			}
		}
		server.Close()
	}
}
