package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

func changesOf(outcome reconcile.Outcome, names ...record.Name) (changes []reconcile.Change) {
	for _, name := range names {
		changes = append(changes, reconcile.Change{Team: "a", Key: record.Key{Name: name, Type: record.A}, Outcome: outcome})
	}
	return changes
}

func TestEachChangeOfStateIsToldOnce(t *testing.T) {
	type edit func(*Observation)
	unsure := func(o *Observation) { o.Unsure = map[string]bool{"a": true} }
	degraded := func(o *Observation) { o.Summary.Teams[0].Health = reconcile.Degraded }
	noTeams := func(o *Observation) { o.Summary.Teams = nil }
	noCommit := func(o *Observation) {
		o.InForce, o.Summary = false, reconcile.Summary{Problems: []record.Problem{{Severity: record.Error}}}
	}
	held := func(id string) edit {
		return func(o *Observation) { o.Summary.Teams[0].Held, o.Summary.Teams[0].PlanID = 3, id }
	}
	failed := func(names ...record.Name) edit {
		return func(o *Observation) { o.Summary.Changes = changesOf(reconcile.Failed, names...) }
	}
	wan := func(addr string) edit { return func(o *Observation) { o.WAN.V4 = netip.MustParseAddr(addr) } }
	pinned := func(until int64) edit {
		pin := reconcile.Pin{Name: "www", Until: time.Unix(until, 0)}
		return func(o *Observation) { o.Pins = map[string][]reconcile.Pin{"a": {pin, pin}} }
	}
	many := strings.Fields("a b c d e f g h i j k l")
	failedMany := func(n int) edit {
		var names []record.Name
		for _, name := range many[:n] {
			names = append(names, record.Name(name))
		}
		return failed(names...)
	}
	type step struct {
		edits []edit
		want  Kind
	}
	tells := func(want Kind, edits ...edit) step { return step{edits: edits, want: want} }
	quiet := func(edits ...edit) step { return step{edits: edits} }
	for name, steps := range map[string][]step{
		"degraded":     {quiet(), tells(Degraded, degraded), quiet(degraded), quiet(unsure), quiet(degraded), tells(Recovered), quiet()},
		"team removed": {tells(Degraded, degraded), quiet(noTeams), quiet()},
		"no commit":    {tells(Degraded, noCommit), quiet(noCommit), tells(Recovered)},
		"held":         {tells(Held, held("1")), quiet(unsure), quiet(held("part"), unsure), quiet(held("1")), tells(Held, held("2")), quiet(), tells(Held, held("2"))},
		"failed":       {tells(Failed, failed("x", "y")), quiet(failed("x"), unsure), tells(Failed, failed("z"), unsure), quiet(failed("x", "y", "z")), quiet(failed("x"))},
		"many failed":  {tells(Failed, failedMany(11)), quiet(failedMany(2), unsure), quiet(failedMany(11)), tells(Failed, failedMany(12)), quiet(failedMany(3))},
		"wan":          {quiet(wan("192.0.2.1")), quiet(), quiet(wan("192.0.2.1")), quiet(), tells(WAN, wan("192.0.2.2")), quiet(wan("192.0.2.2"))},
		"pinned":       {tells(Pinned, pinned(1)), quiet(unsure), quiet(pinned(1)), tells(Pinned, pinned(2)), quiet()},
	} {
		// Each step is taken by a new process, which has only what the last one saved.
		saved := []byte("{}")
		for i, step := range steps {
			o := Observation{InForce: true, Summary: reconcile.Summary{Teams: []reconcile.TeamStatus{{Name: "a", Health: reconcile.Ready}}}}
			for _, edit := range step.edits {
				edit(&o)
			}
			var tracker Tracker
			if err := json.Unmarshal(saved, &tracker.Told); err != nil {
				t.Fatal(err)
			}
			var got Kind
			for _, event := range tracker.Observe(o) {
				got += event.Kind
			}
			if got != step.want {
				t.Errorf("%s, step %d: got %q, want %q", name, i, got, step.want)
			}
			saved, _ = json.Marshal(tracker.Told)
		}
	}
}

func TestDriftThatKeepsComingBackIsToldOnce(t *testing.T) {
	var tracker Tracker
	for _, step := range []struct{ minute, want int }{{0, 1}, {5, 0}, {60, 0}, {115, 0}, {180, 1}} {
		now := time.Unix(int64(60*step.minute), 0)
		if events := tracker.Observe(Observation{Now: now, Repaired: changesOf(reconcile.Applied, "x", "y")}); len(events) != step.want {
			t.Errorf("minute %d: got %v", step.minute, events)
		}
	}
}

func TestFiltersAndSharedMessages(t *testing.T) {
	events := []Event{{Kind: WAN}, {Kind: Held, Team: "t1"}}
	for i := range 42 {
		events = append(events, Event{Kind: Degraded, Team: fmt.Sprint("t", i)})
	}
	for want, sink := range map[string]Sink{
		"held t1 0,degraded  42,wan  0": {},
		"degraded t2 0,wan  0":          {Teams: []string{"t2"}},
		"held t1 0":                     {Kinds: []Kind{Held, Drift}},
	} {
		var got []string
		for _, message := range sink.messages(events, "prod", "") {
			got = append(got, fmt.Sprintf("%s %s %d", message.Event, message.Team, len(message.Teams)))
		}
		if strings.Join(got, ",") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnEventOfTheWholeInstallationSharesNoMessage(t *testing.T) {
	events := []Event{{Kind: Recovered, Text: "a commit is in force"}}
	teams := []string{"a", "b", "c", "d"}
	for _, team := range teams {
		events = append(events, Event{Kind: Recovered, Team: team, Text: "is no longer Degraded"})
	}
	messages := Sink{}.messages(events, "prod", "")
	if len(messages) != 2 || messages[0].Teams != nil || !slices.Equal(messages[1].Teams, teams) {
		t.Errorf("got %q", messages)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "` <!channel> @everyone <https://example.net|x> [x](https://example.net)\n# &lt; \u202e"
	events := new(Tracker).Observe(Observation{
		InForce: true,
		Summary: reconcile.Summary{
			Teams:   []reconcile.TeamStatus{{Name: "a", Health: reconcile.Degraded, Reasons: []string{text}, Held: 1, ApproveIn: text}},
			Changes: changesOf(reconcile.Failed, text),
		},
		Pins:     map[string][]reconcile.Pin{text: {{Name: "www", Until: time.Unix(1, 0), Reason: text}}},
		Repaired: changesOf(reconcile.Applied, text),
	})
	messages := Sink{}.messages(events, "prod", "")
	if len(messages) != 5 {
		t.Fatalf("got %v", messages)
	}
	for _, message := range messages {
		if strings.ContainsAny(message.Text, "<>@&\n\u202e") || strings.Contains(message.Text, "://") {
			t.Errorf("chat would act on %q", message.Text)
		}
		for i, part := range strings.Split(message.Text, "`") {
			if i%2 == 0 && strings.Contains(part, "channel") {
				t.Errorf("the text has left its code span in %q", message.Text)
			}
		}
	}
}

// deliver sends one message to an address, with no pauses.
func deliver(t *testing.T, address string) (result error) {
	sender := NewSender(Sink{URL: func(context.Context) (string, error) { return address, nil }}, func(_ Message, err error) { result = err })
	sender.backOff = delay.BackOff{}
	sender.Send([]Event{{Kind: WAN}}, "prod", "")
	sender.Drain(t.Context())
	return result
}

func TestTriesAreBounded(t *testing.T) {
	for _, c := range []struct {
		statuses  []int
		tries     int
		delivered bool
	}{
		{statuses: []int{204}, tries: 1, delivered: true},
		{statuses: []int{503, 429, 200}, tries: 3, delivered: true},
		{statuses: []int{500}, tries: maxTries},
		{statuses: []int{404}, tries: 1},
		{statuses: []int{307, 200}, tries: 1},
		{statuses: []int{302, 200}, tries: 1},
	} {
		var tries atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/secret/elsewhere")
			w.WriteHeader(c.statuses[min(int(tries.Add(1)), len(c.statuses))-1])
			fmt.Fprint(w, r.URL)
		}))
		err := deliver(t, server.URL+"/secret")
		server.Close()
		if int(tries.Load()) != c.tries || (err == nil) != c.delivered || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%v: %d tries, and then %v", c.statuses, tries.Load(), err)
		}
	}
}

func TestNoErrorShowsTheAddress(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	for _, address := range []string{untrusted.URL + "/secret", hangsUp.URL + "/secret", "secret", "ftp://127.0.0.1/secret", "http://127.0.0.1:secret/"} {
		if err := deliver(t, address); err == nil || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestAFullQueueDropsTheOldest(t *testing.T) {
	var dropped []string
	sender := NewSender(Sink{}, func(message Message, _ error) { dropped = append(dropped, message.Team) })
	for i := range maxQueued + 2 {
		sender.Send([]Event{{Kind: Held, Team: fmt.Sprint(i)}}, "prod", "")
	}
	if !slices.Equal(dropped, []string{"0", "1"}) {
		t.Errorf("dropped %q", dropped)
	}
}
