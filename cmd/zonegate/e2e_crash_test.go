package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

var crashRounds = flag.Int("crash.rounds", 3, "how many applies TestKilledApplyIsFinished kills")

// tripwire relays TCP to a server, and calls trip once a number of bytes has gone to it.
type tripwire struct {
	addr string
	left atomic.Int64
	trip atomic.Pointer[func()]
}

func newTripwire(t *testing.T, server string) *tripwire {
	listener := value(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	w := &tripwire{addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go w.relay(client, server)
		}
	}()
	return w
}

func (w *tripwire) relay(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(io.MultiWriter(server, w), client)
}

func (w *tripwire) Write(sent []byte) (int, error) {
	if w.left.Add(-int64(len(sent))) <= 0 {
		if trip := w.trip.Swap(nil); trip != nil {
			(*trip)()
		}
	}
	return len(sent), nil
}

// generation is 3,000 sets. The next one drops a fifth of them, adds as many, and changes the values
// or the type of all the others.
func generation(n int) (file string, sets []string) {
	var lines []string
	for i := 600 * n; i < 600*n+3000; i++ {
		typ, data := "A", fmt.Sprintf("10.%d.%d.%d", n%256, i/256%256, i%256)
		if (i+n)%5 == 0 {
			typ, data = "CNAME", fmt.Sprintf("g%d.example.net.", n)
		}
		lines = append(lines, fmt.Sprintf("{name: h%d, type: %s, value: %s}", i, typ, data))
		sets = append(sets, fmt.Sprintf("h%d.example.com %s [%s]", i, typ, data), fmt.Sprintf("mark [v=zonegate1 owner=prod name=h%d.example.com type=%s]", i, typ))
	}
	return teamFile(lines...), sets
}

func TestKilledApplyIsFinished(t *testing.T) {
	r := newRig(t, bindtest.Config{Zones: []bindtest.Zone{{Name: "example.com", Text: "@ TXT theirs\nforeign A 192.0.2.200\n"}}})
	wire := newTripwire(t, r.bind.Addr)
	r.config = strings.Replace(r.config, r.bind.Addr, wire.addr, 1)
	zone := func() []string {
		var lines []string
		for _, set := range value(r.bind.Sets("example.com"))(t) {
			if set.Name.Below("_zonegate.example.com") {
				lines = append(lines, fmt.Sprint("mark ", set.Values))
			} else {
				lines = append(lines, fmt.Sprint(set.Key(), " ", set.Values))
			}
		}
		return slices.Sorted(slices.Values(lines))
	}

	policy := strings.NewReplacer("[local]", "[local], maxDeletes: 1000", "names:", "maxDeletes: 1000, names:").Replace(rigPolicy)
	random, halfDone := rand.New(rand.NewPCG(1, 2)), 0
	for round := range *crashRounds {
		file, want := generation(round)
		want = slices.Sorted(slices.Values(append(want, "example.com TXT [theirs]", "foreign.example.com A [192.0.2.200]")))
		r.land(map[string]string{"zones/_policy.yaml": policy, "zones/team-a.yaml": file})
		before := zone()

		started := make(chan *process, 1)
		wire.left.Store(random.Int64N(400_000)) // an apply sends more than this
		wire.trip.Store(new(func() { (<-started).end(syscall.SIGKILL) }))
		victim := r.start("command", "run", "--once")
		if started <- victim; victim.wait() != -1 {
			t.Fatalf("round %d ended before it was killed", round)
		}
		if cut := zone(); !slices.Equal(cut, before) && !slices.Equal(cut, want) {
			halfDone++
		}

		r.command(0, "run", "--once")
		if got := zone(); !slices.Equal(got, want) {
			t.Fatalf("round %d: the zone is not exact:\n%.2000s", round, cmp.Diff(want, got))
		}
	}
	if t.Logf("%d of %d kills left the zone half done", halfDone, *crashRounds); halfDone == 0 {
		t.Error("no kill fell within an apply")
	}
	r.wantDNS("foreign.example.com", record.A, "192.0.2.200")
}
