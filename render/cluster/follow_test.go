package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// standIn serves the faults that a real server cannot be made to show on demand.
func standIn(t *testing.T, list, watch http.HandlerFunc) *rest.Config {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Query().Has("watch") {
			watch(w, r)
			return
		}
		if r.URL.Query().Get("resourceVersion") != "" {
			t.Errorf("%s allows a stale listing", r.URL)
		}
		list(w, r)
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

func service(name, ip string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Service","metadata":{"name":%q,"namespace":"a","resourceVersion":"7"},`+
		`"status":{"loadBalancer":{"ingress":[{"ip":%q}]}}}`, name, ip)
}

func page(next string, items ...string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"ServiceList","metadata":{"resourceVersion":"7","continue":%q},"items":[%s]}`,
		next, strings.Join(items, ","))
}

func status(code int, message string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":%q}`, code, message)
}

func event(kind, object string) string { return fmt.Sprintf(`{"type":%q,"object":%s}`, kind, object) }

func answer(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

func stream(events <-chan string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for {
			w.(http.Flusher).Flush()
			select {
			case e := <-events:
				fmt.Fprintln(w, e)
			case <-r.Context().Done():
				return
			}
		}
	}
}

func TestBadAnswersAreUnknownNotEmpty(t *testing.T) {
	good := answer(200, page("", service("one", "192.0.2.1")))
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	secondPageFails := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("continue") {
			answer(500, status(500, "etcd is down"))(w, r)
		} else {
			fmt.Fprint(w, page("more", service("one", "192.0.2.1")))
		}
	}
	for name, c := range map[string]struct {
		list, watch http.HandlerFunc
		want        string
	}{
		"not JSON":          {answer(200, "<html>"), stream(nil), "cannot list services"},
		"not a list":        {answer(200, `{"apiVersion":"v1","kind":"Status"}`), stream(nil), "not a listing"},
		"cut short":         {answer(200, page("")[:70]), stream(nil), "cannot list services"},
		"second page fails": {secondPageFails, stream(nil), "cannot list services: etcd is down"},
		"not served":        {answer(404, "404 page not found"), stream(nil), "does not serve them in v1"},
		"bad token":         {answer(401, status(401, "Unauthorized")), stream(nil), "refused the credentials"},
		"watch hangs up":    {good, hangUp, "cannot watch services: the API server at"},
		"watch throttled":   {good, answer(429, status(429, "slow down")), "cannot watch services: slow down"},
		"watch error event": {good, answer(200, event("ERROR", status(500, "broken"))), "cannot watch services: broken"},
		"watch garbage":     {good, answer(200, "<html>\n"), "cannot watch services"},
	} {
		t.Run(name, func(t *testing.T) {
			await(t, startWatcher(t, standIn(t, c.list, c.watch), zones.Service), zones.Service, failing(c.want))
		})
	}
}

func TestARelistIsNeverPartial(t *testing.T) {
	var lists atomic.Int32
	events, midway, resume := make(chan string), make(chan struct{}), make(chan struct{})
	list := func(w http.ResponseWriter, r *http.Request) {
		switch lists.Add(1) {
		case 1:
			fmt.Fprint(w, page("", service("one", "192.0.2.1"), service("two", "192.0.2.2")))
		case 2:
			fmt.Fprint(w, page("more", service("one", "192.0.2.1")))
		case 3:
			close(midway)
			select {
			case <-resume:
			case <-r.Context().Done():
			}
			fmt.Fprint(w, page("", service("three", "no address"), service("two", "192.0.2.2")))
		}
	}
	w := startWatcher(t, standIn(t, list, stream(events)), zones.Service)
	signalled(w)
	events <- event("MODIFIED", service("one", "192.0.2.1"))
	events <- event("ERROR", status(410, "too old resource version"))
	<-midway
	if got := w.Snapshot()[zones.Service]; !holds("a", 2)(got) || signalled(w) {
		t.Errorf("a no-op event and half a relist changed the snapshot, or signalled: %+v", got)
	}
	close(resume)
	got := await(t, w, zones.Service, holds("a", 3)).Namespaces["a"]
	if got[0].Fault != "" || got[1].Fault == "" || got[2].Fault != "" {
		t.Errorf("only the second should have a fault: %+v %+v %+v", got[0], got[1], got[2])
	}
}

func TestTheSameFailureSignalsOnce(t *testing.T) {
	var lists atomic.Int32
	third := make(chan struct{})
	list := func(http.ResponseWriter, *http.Request) {
		if lists.Add(1) == 3 {
			close(third)
		}
		panic(http.ErrAbortHandler)
	}
	w := startWatcher(t, standIn(t, list, nil), zones.Service)
	if !signalled(w) {
		t.Error("the first failure did not signal")
	}
	<-third
	if signalled(w) {
		t.Error("the second failure signalled")
	}
}

func TestWatchStartsAndStopsKinds(t *testing.T) {
	var watches atomic.Int32
	ended := make(chan struct{}, 10)
	watch := func(w http.ResponseWriter, r *http.Request) {
		watches.Add(1)
		stream(nil)(w, r)
		ended <- struct{}{}
	}
	w := startWatcher(t, standIn(t, answer(200, page("")), watch), zones.Service, zones.Service, "Pod")
	await(t, w, "Pod", failing("cannot be watched"))
	signalled(w)
	w.Watch([]zones.Kind{"Pod", zones.Service})
	if signalled(w) || watches.Load() != 1 || !known(w.Snapshot()[zones.Service]) {
		t.Errorf("the same kinds again disturbed the watch; %d were opened", watches.Load())
	}
	w.Watch(nil)
	<-ended
	if !signalled(w) || len(w.Snapshot()) != 0 {
		t.Errorf("after Watch(nil): no signal, or %+v", w.Snapshot())
	}
	w.Watch([]zones.Kind{zones.Service})
	await(t, w, zones.Service, func(l render.Listing) bool { return known(l) && watches.Load() == 2 })
	w.Close()
	if w.Watch([]zones.Kind{zones.Service}); len(w.Snapshot()) != 0 {
		t.Errorf("after Close: %+v", w.Snapshot())
	}
}

func TestClientLogIsDebugOnly(t *testing.T) {
	for level, want := range map[slog.Level]int{slog.LevelInfo: 0, slog.LevelDebug: 2} {
		var out bytes.Buffer
		log := slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: level}))
		if _, err := NewWatcher(&rest.Config{Host: "127.0.0.1"}, log); err != nil {
			t.Fatal(err)
		}
		klog.Warning("one")
		klog.Background().Error(errors.New("cause"), "two")
		klog.Background().V(8).Info("a response's body")
		klogTarget.Store(nil)
		if text := out.String(); strings.Count(text, "level=DEBUG") != want || strings.Count(text, "\n") != want {
			t.Errorf("at %v, want %d debug lines:\n%s", level, want, text)
		}
	}
}
