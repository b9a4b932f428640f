// Package testserver runs the real name servers that providers are tested against.
package testserver

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

const startTimeout = 2 * time.Minute

// LookPath finds a program, also where only root's PATH would.
func LookPath(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	return exec.LookPath("/usr/sbin/" + name)
}

// Tool returns a program's path. If it is absent, the test ends as with Missing.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing skips the test, or fails it if ZONEGATE_REQUIRE_SERVERS is 1.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("ZONEGATE_REQUIRE_SERVERS") == "1" {
		t.Fatalf("%s is not installed, and ZONEGATE_REQUIRE_SERVERS=1", what)
	}
	t.Skipf("%s is not installed", what)
}

// FreeAddr returns a loopback address that was free a moment ago.
func FreeAddr() (netip.AddrPort, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return netip.AddrPort{}, err
	}
	defer listener.Close()
	return netip.ParseAddrPort(listener.Addr().String())
}

// Process is a running server. On Linux it dies with the test's process.
type Process struct {
	process *os.Process
	exited  chan struct{}
}

// Start runs a program with its output in the file logPath, and waits until it is ready.
func Start(logPath string, ready func() bool, program string, args ...string) (*Process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{process: cmd.Process, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the log says why
		close(p.exited)
	}()
	if err := p.await(ready); err != nil {
		p.Stop()
		text, _ := os.ReadFile(logPath) // no file, no log
		return nil, fmt.Errorf("starting %s: %w; its log ends:\n%s", program, err, text[max(0, len(text)-3000):])
	}
	return p, nil
}

func (p *Process) await(ready func() bool) error {
	for deadline := time.After(startTimeout); !ready(); {
		select {
		case <-p.exited:
			return errors.New("it exited")
		case <-deadline:
			return errors.New("it is not ready")
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Stop kills the process and waits for it. It may be called again, and on nil.
func (p *Process) Stop() {
	if p != nil {
		_ = p.process.Kill() // it may have exited already
		<-p.exited
	}
}

// Keep calls launch until it works, and stops the process when the test ends. Someone else may take a
// port between its being chosen and its being bound.
func Keep(t testing.TB, launch func() (*Process, error)) {
	t.Helper()
	for attempt := 1; ; attempt++ {
		process, err := launch()
		if err == nil {
			t.Cleanup(process.Stop)
			return
		}
		if attempt == 3 {
			t.Fatal(err)
		}
	}
}

// Ask sends one unsigned question over TCP. An answer other than NOERROR or NXDOMAIN is an error.
func Ask(addr string, name record.Name, typ uint16) ([]dns.RR, error) {
	client := dns.Client{Net: "tcp", Timeout: 30 * time.Second}
	reply, _, err := client.Exchange(new(dns.Msg).SetQuestion(name.FQDN(), typ), addr)
	if err != nil {
		return nil, err
	}
	if reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError {
		return nil, fmt.Errorf("the server answered %s", dns.RcodeToString[reply.Rcode])
	}
	return reply.Answer, nil
}

// Query returns the canonical values that a resolver gets for a name and type, or none.
func Query(addr string, name record.Name, typ record.Type) ([]string, error) {
	answer, err := Ask(addr, name, dns.StringToType[string(typ)])
	for _, set := range record.SetsFromRRs(answer, "") {
		if set.Type == typ {
			return set.Values, nil
		}
	}
	return nil, err
}
