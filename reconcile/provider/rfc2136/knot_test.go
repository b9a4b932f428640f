package rfc2136_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider/internal/testserver"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
)

const knotConfig = `server:
  rundir: %[1]q
  listen: 127.0.0.1@%[2]d
database:
  storage: %[1]q
  journal-db-mode: asynchronous
key:
  - id: zonegate
    algorithm: hmac-sha256
    secret: %[3]s
acl:
  - id: zonegate
    key: zonegate
    action: [transfer, update]
zone:
  - domain: %[4]s
    storage: %[1]q
    file: zone
    zonefile-sync: -1
    acl: zonegate
`

const knotZone = `$TTL 300
@ SOA ns.invalid. hostmaster.invalid. 1 3600 600 604800 300
@ NS ns.invalid.
odd HINFO a b
blank TXT ""
`

func startKnot(t *testing.T, secret string) (addr string) {
	knotd := testserver.Tool(t, "knotd")
	testserver.Keep(t, func() (*testserver.Process, error) {
		free, err := testserver.FreeAddr()
		if err != nil {
			return nil, err
		}
		addr = free.String()
		dir := t.TempDir()
		for name, text := range map[string]string{"zone": knotZone, "knot.conf": fmt.Sprintf(knotConfig, dir, free.Port(), secret, zone)} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				return nil, err
			}
		}
		loaded := func() bool {
			answer, _ := testserver.Ask(addr, zone, dns.TypeSOA) // no answer until it is ready
			return len(answer) > 0
		}
		return testserver.Start(filepath.Join(dir, "log"), loaded, knotd, "-c", filepath.Join(dir, "knot.conf"))
	})
	return addr
}

func TestConformanceOnKnot(t *testing.T) {
	secret := base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	addr := startKnot(t, secret)
	providertest.Run(t, providertest.Harness{
		Provider: open(t, addr, "zonegate", secret), Zone: zone, MissingZone: "missing.test",
		WrongCredential: open(t, addr, "zonegate", otherSecret), WrongSecret: otherSecret,
	})
}
