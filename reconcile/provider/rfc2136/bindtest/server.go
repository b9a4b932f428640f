// Package bindtest runs a real BIND on the loopback interface, for tests and benchmarks.
package bindtest

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider/internal/testserver"
	"github.com/zonegate/zonegate/zones/record"
)

// ErrNotInstalled means that there is no named to run.
var ErrNotInstalled = errors.New("BIND (named) is not installed")

// Config says what a server serves.
type Config struct {
	Zones []Zone
	// Lax turns off BIND's checks of host names and of MX, SRV and NS targets.
	Lax bool
	// Options are further statements for the options block of named.conf.
	Options string
	// ForwardTo, if set, makes the server a resolver that asks that server and no other.
	ForwardTo *Server
}

// Zone is a primary zone. It starts with a SOA, an apex NS that points outside it, and Text.
type Zone struct {
	Name record.Name
	// Text is zone-file text, relative to Name, with a default TTL of 300.
	Text string
	// ReadOnly lets the key transfer the zone but not update it.
	ReadOnly bool
	// Open lets unsigned requests do what the key may.
	Open bool
	// Signed has the zone signed inline. Start returns before the first signatures are made.
	Signed bool
}

// Server is a running BIND. Stop and Restart must not be called concurrently.
type Server struct {
	// Addr is the host and port that it listens on.
	Addr string
	// KeyName, Algorithm and Secret (base64) are the TSIG key that may transfer and update.
	KeyName, Algorithm, Secret string

	named, dir string
	config     Config
	process    *testserver.Process
}

// Start serves empty zones until the test ends. Without BIND it skips the test, or fails it if
// ZONEGATE_REQUIRE_SERVERS is 1.
func Start(t testing.TB, zones ...record.Name) *Server {
	t.Helper()
	var config Config
	for _, name := range zones {
		config.Zones = append(config.Zones, Zone{Name: name})
	}
	return StartWith(t, config)
}

// StartWith is Start with a configuration.
func StartWith(t testing.TB, config Config) *Server {
	t.Helper()
	Tool(t, "named")
	server, err := Launch(t.TempDir(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// Tool returns the path of one of BIND's programs. If it is absent, the test ends as with Start.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return testserver.Tool(t, name)
}

// Launch starts a server with its files in dir, and waits until every zone answers. The caller stops it.
func Launch(dir string, config Config) (*Server, error) {
	named, err := testserver.LookPath("named")
	if err != nil {
		return nil, ErrNotInstalled
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Server{
		KeyName: "zonegate", Algorithm: "hmac-sha256", Secret: base64.StdEncoding.EncodeToString([]byte(rand.Text())),
		named: named, dir: dir, config: config,
	}
	// Someone else may take the port between our choosing it and BIND's binding it.
	for range 3 {
		if err = s.configure(); err != nil {
			return nil, err
		}
		if err = s.Restart(); err == nil {
			return s, nil
		}
	}
	return nil, err
}

// Credential returns Secret; the method value is a provider.Credential.
func (s *Server) Credential(context.Context) (string, error) { return s.Secret, nil }

// Log returns what BIND has logged since it last started.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "named.log")) // no file, no log
	return string(text)
}

// Stop kills the server. Its journal keeps the updates for Restart.
func (s *Server) Stop() { s.process.Stop() }

// Restart stops the server if it runs, and starts it on the same port with the same data.
func (s *Server) Restart() (err error) {
	s.Stop()
	running := func() bool { return strings.Contains(s.Log(), " running\n") }
	s.process, err = testserver.Start(filepath.Join(s.dir, "named.log"), running, s.named, "-g", "-4", "-n", "1", "-c", filepath.Join(s.dir, "named.conf"))
	if err != nil {
		return err
	}
	for _, zone := range s.config.Zones {
		if _, err := s.exchange(new(dns.Msg).SetQuestion(zone.Name.FQDN(), dns.TypeSOA)); err != nil {
			s.Stop()
			return fmt.Errorf("starting BIND: zone %s: %w; its log:\n%s", zone.Name, err, s.Log())
		}
	}
	return nil
}

func (s *Server) configure() error {
	addr, err := testserver.FreeAddr()
	if err != nil {
		return err
	}
	s.Addr = addr.String()

	options := s.config.Options
	if s.config.Lax {
		options += " check-names primary ignore; check-integrity no; check-mx ignore; check-mx-cname ignore; check-srv-cname ignore;"
	}
	recursion := "recursion no;"
	if s.config.ForwardTo != nil {
		forwarder, err := netip.ParseAddrPort(s.config.ForwardTo.Addr)
		if err != nil {
			return err
		}
		// With this port and blackhole, even a referral or a root hint can lead only to the forwarder.
		recursion = fmt.Sprintf("recursion yes; forward only; forwarders { %[1]s port %[2]d; }; port %[2]d; query-source address %[1]s; blackhole { !%[1]s; any; };",
			forwarder.Addr(), forwarder.Port())
	}
	conf := fmt.Appendf(nil, `key %q { algorithm %s; secret %q; };
controls { };
options {
	directory %q; pid-file none; session-keyfile none;
	listen-on port %d { 127.0.0.1; }; listen-on-v6 { none; }; reuseport no;
	%s dnssec-validation no; notify no; max-cache-size 2m;
	%s
};
`, s.KeyName, s.Algorithm, s.Secret, s.dir, addr.Port(), recursion, options)
	for i, zone := range s.config.Zones {
		file := fmt.Sprintf("%d.zone", i)
		text := "$TTL 300\n@ SOA ns.invalid. hostmaster.invalid. 1 3600 600 604800 300\n@ NS ns.invalid.\n" + zone.Text + "\n"
		if err := os.WriteFile(filepath.Join(s.dir, file), []byte(text), 0o600); err != nil {
			return err
		}
		readers := "key " + s.KeyName
		if zone.Open {
			readers = "any"
		}
		writers := readers
		if zone.ReadOnly {
			writers = "none"
		}
		var signing string
		if zone.Signed {
			signing = "dnssec-policy default; inline-signing yes;"
		}
		conf = fmt.Appendf(conf, "zone %q { type primary; file %q; allow-transfer { %s; }; allow-update { %s; }; %s };\n",
			zone.Name, file, readers, writers, signing)
	}
	return os.WriteFile(filepath.Join(s.dir, "named.conf"), conf, 0o600)
}
