package differential

import (
	"encoding/binary"
	"fmt"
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

// This file reads records as bytes. It leaves their data to no parser that Zonegate uses, so that a fault of
// such a parser cannot hide on both sides of the comparison.

// wireZone holds the data of a zone's records in hex, with the names in it spelt out in lower case.
type wireZone map[record.Key][]string

// add files the record whose data is message[start:end].
func (z wireZone) add(t *testing.T, owner string, typ uint16, message []byte, start, end int) {
	t.Helper()
	skip, names := 0, 0
	switch typ {
	case dns.TypeCNAME, dns.TypeDNAME, dns.TypeNS, dns.TypePTR:
		names = 1
	case dns.TypeMX, dns.TypeHTTPS, dns.TypeSVCB:
		skip, names = 2, 1
	case dns.TypeSRV:
		skip, names = 6, 1
	case dns.TypeRP:
		names = 2
	case dns.TypeNAPTR:
		skip, names = 4, 1
		for range 3 {
			skip += 1 + int(message[start+skip])
		}
	}
	data, at := fmt.Sprintf("%x", message[start:start+skip]), start+skip
	for range names {
		var name string
		name, at = nameAt(t, message, at)
		data += " " + name + " "
	}
	key := record.Key{Name: record.Name(strings.TrimSuffix(owner, ".")), Type: record.Type(dns.Type(typ).String())}
	z[key] = append(z[key], fmt.Sprintf("%s%x", data, message[at:end]))
}

func nameAt(t *testing.T, message []byte, at int) (name string, end int) {
	t.Helper()
	name, end, err := dns.UnpackDomainName(message, at)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ToLower(name), end
}

func uint16At(data []byte, at int) int { return int(binary.BigEndian.Uint16(data[at:])) }

// transfer returns what a server serves.
func transfer(t *testing.T, addr string, zone record.Name) wireZone {
	t.Helper()
	conn, err := dns.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute)) // a failure shows in the calls below
	if err := conn.WriteMsg(new(dns.Msg).SetAxfr(zone.FQDN())); err != nil {
		t.Fatal(err)
	}
	served := wireZone{}
	for len(served[record.Key{Name: zone, Type: "SOA"}]) < 2 {
		var header dns.Header
		message, err := conn.ReadMsgHeader(&header)
		if err != nil || header.Ancount == 0 {
			t.Fatalf("the transfer of %s from %s broke off: %v", zone, addr, err)
		}
		at := 12
		for range header.Qdcount {
			_, at = nameAt(t, message, at)
			at += 4
		}
		for range header.Ancount {
			owner, fixed := nameAt(t, message, at)
			at = fixed + 10 + uint16At(message, fixed+8)
			served.add(t, owner, uint16(uint16At(message, fixed)), message, fixed+10, at)
		}
	}
	return served
}

// compile returns what named-checkzone reads in a zone file, or its complaints if it does not load the file.
func compile(t *testing.T, zone record.Name, path string) (read wireZone, complaints string) {
	t.Helper()
	rawPath := filepath.Join(t.TempDir(), "raw")
	// With "-i local" it looks up no name outside the file.
	command := exec.Command(testserver.Tool(t, "named-checkzone"), "-i", "local", "-k", "ignore", "-F", "raw=0", "-o", rawPath, string(zone), path)
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Sprintf("%v\n%s", err, output)
	}
	raw, err := os.ReadFile(rawPath)
	if err != nil {
		t.Fatal(err)
	}
	// After a header of 12 bytes, each set has its size (4), class (2), type (2), covered type (2), TTL (4), number of
	// records (4), and then its name and each record's data, after their lengths (2).
	read = wireZone{}
	for at := 12; at < len(raw); {
		typ, count := uint16(uint16At(raw, at+6)), uint16At(raw, at+16)
		var owner string
		owner, at = nameAt(t, raw, at+20)
		for range count {
			start := at + 2
			at = start + uint16At(raw, at)
			read.add(t, owner, typ, raw, start, at)
		}
	}
	return read, ""
}
