// Package pdnstest runs a real PowerDNS Authoritative Server on the loopback interface, for tests.
package pdnstest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider/internal/testserver"
	"github.com/zonegate/zonegate/zones/record"
)

// schema is where Debian puts the SQLite backend's tables.
const schema = "/usr/share/pdns-backend-sqlite3/schema/schema.sqlite3.sql"

const settings = `launch=gsqlite3
gsqlite3-database=%[1]s/db
gsqlite3-dnssec=yes
gsqlite3-pragma-synchronous=0
socket-dir=%[1]s
local-address=%[2]s
security-poll-suffix=
disable-syslog=yes
api=yes
api-key=%[4]s
webserver=yes
webserver-address=127.0.0.1
webserver-port=%[3]d
cache-ttl=0
query-cache-ttl=0
negquery-cache-ttl=0
`

// Server is a running PowerDNS.
type Server struct {
	// URL is the API's scheme and host, and Token its key.
	URL, Token string
	// Addr is the host and port where it answers DNS.
	Addr string
}

// Start serves empty zones until the test ends. Without PowerDNS it skips the test, or fails it if
// ZONEGATE_REQUIRE_SERVERS is 1.
func Start(t testing.TB, zones ...record.Name) *Server {
	t.Helper()
	program, sqlite := testserver.Tool(t, "pdns_server"), testserver.Tool(t, "sqlite3")
	if _, err := os.Stat(schema); err != nil {
		testserver.Missing(t, "PowerDNS's SQLite backend")
	}
	dir, err := os.MkdirTemp("", "pdnstest") // t.TempDir may be too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if output, err := exec.Command(sqlite, filepath.Join(dir, "db"), "PRAGMA journal_mode=WAL", ".read "+schema).CombinedOutput(); err != nil {
		t.Fatalf("creating the database: %v\n%s", err, output)
	}
	s := &Server{Token: rand.Text()}
	testserver.Keep(t, func() (*testserver.Process, error) { return s.launch(program, dir) })
	for _, zone := range zones {
		if _, err := s.Call(http.MethodPost, "/zones", fmt.Sprintf(`{"name": %q, "kind": "Native", "nameservers": ["ns.invalid."]}`, zone.FQDN())); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s *Server) launch(program, dir string) (*testserver.Process, error) {
	addr, err := testserver.FreeAddr()
	if err != nil {
		return nil, err
	}
	web, err := testserver.FreeAddr()
	if err != nil {
		return nil, err
	}
	s.Addr, s.URL = addr.String(), "http://"+web.String()
	if err := os.WriteFile(filepath.Join(dir, "pdns.conf"), fmt.Appendf(nil, settings, dir, addr, web.Port(), s.Token), 0o600); err != nil {
		return nil, err
	}
	ready := func() bool {
		if _, err := s.Call(http.MethodGet, "/zones", ""); err != nil {
			return false
		}
		_, _, err := (&dns.Client{Net: "tcp"}).Exchange(new(dns.Msg).SetQuestion("invalid.", dns.TypeSOA), s.Addr)
		return err == nil
	}
	return testserver.Start(filepath.Join(dir, "log"), ready, program, "--config-dir="+dir)
}

// Query returns the canonical values that a resolver gets for a name and type, or none.
func (s *Server) Query(name record.Name, typ record.Type) ([]string, error) {
	return testserver.Query(s.Addr, name, typ)
}

// Call sends JSON to a path below /api/v1/servers/localhost, as another client would, and returns the answer.
func (s *Server) Call(method, path, body string) (string, error) {
	request, err := http.NewRequest(method, s.URL+"/api/v1/servers/localhost"+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("X-API-Key", s.Token)
	answer, err := (&http.Client{Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if answer.StatusCode/100 != 2 {
		return "", fmt.Errorf("%s %s: %s: %s", method, path, answer.Status, text)
	}
	return string(text), err
}
