package rfc2136

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

// A server may send the records in any order, and cut the transfer into messages anywhere.
func TestListingDoesNotDependOnTheMessages(t *testing.T) {
	long := strings.Repeat("x", 255)
	data := []string{
		"A 192.0.2.1", "A 192.0.2.2", "A 192.0.2.3", "AAAA 2001:db8::1", "AAAA ::ffff:192.0.2.1",
		"MX 10 mail.example.net.", "MX 20 Mail.Example.net.", `MX 30 odd\ name.example.net.`, "MX 0 .",
		`TXT "ab"`, `TXT "a" "b"`, `TXT ""`, `TXT "q\"\\\200"`, `TXT "` + long + `" "y"`, `TXT "y" "` + long + `"`,
		`CAA 0 issue "ca.example"`, `CAA 0 ISSUE "other.example"`, `CAA 0 iodef "a\\b"`,
		"NS ns1.example.net.", "NS NS2.example.net.", "SRV 1 2 3 host.example.net.", "SRV 1 2 4 HOST.example.net.",
		`HINFO "a" "b"`, `HINFO "c" "d"`, `TYPE65000 \# 1 01`, `TYPE65000 \# 1 02`, "NSEC next.example.com. A",
	}
	var all []dns.RR
	for _, name := range []string{"example.com.", "a.example.com.", "B.example.com.", "a-b.example.com.", `odd\ name.example.com.`} {
		for _, text := range data {
			rr, err := dns.NewRR(name + " 300 IN " + text)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, rr)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		rrs := all[:random.IntN(len(all))]
		for _, rr := range rrs {
			rr.Header().Ttl = 300 + random.Uint32N(3)
		}
		list := newListing("example.com")
		for message := range slices.Chunk(rrs, 1+random.IntN(40)) {
			list.add(message)
		}
		got, err := list.sets()
		want := setsOf(rrs, "example.com")
		if err != nil || len(got) != len(want) {
			t.Fatalf("got %d sets and the error %v, want %d sets", len(got), err, len(want))
		}
		for i := range want {
			if !reflect.DeepEqual(got[i], want[i]) {
				t.Fatalf("got %+v, want %+v", got[i], want[i])
			}
		}
	}
}
