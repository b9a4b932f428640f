package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/report/notify"
	"github.com/zonegate/zonegate/zones/record"
)

// chatRig is a repository whose zone is at a BIND, with three webhooks: the chat, one that answers 404, and one that can hang.
type chatRig struct {
	*testing.T
	repo *gittest.Repo
	bind *bindtest.Server

	mu       sync.Mutex
	messages []notify.Message
}

func newChatRig(t *testing.T, withHanging bool) *chatRig {
	c := &chatRig{T: t, bind: bindtest.Start(t, "example.com")}
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message notify.Message
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/T0KEN/hanging":
			<-r.Context().Done()
		case r.URL.Path != "/T0KEN/chat" || json.Unmarshal(body, &message) != nil:
			http.Error(w, r.URL.Path, http.StatusNotFound)
		default:
			c.mu.Lock()
			defer c.mu.Unlock()
			c.messages = append(c.messages, message)
		}
	}))
	t.Cleanup(chat.Close)
	hooks := "{url: {env: WRONG}}, {url: {env: CHAT}}"
	if withHanging {
		hooks = "{url: {env: HANGING}}, " + hooks
	}
	for _, name := range []string{"CHAT", "WRONG", "HANGING"} {
		t.Setenv(name, chat.URL+"/T0KEN/"+strings.ToLower(name))
	}
	t.Setenv("TSIG", c.bind.Secret)
	t.Setenv("FORGE_TOKEN", githubtest.DefaultToken)
	t.Setenv("ZONEGATE_CONFIG", "c.yaml")
	t.Chdir(t.TempDir())
	c.repo = value(gittest.Init("repo.git", "main"))(t)
	forge := githubtest.NewServer(c.repo, githubtest.Options{})
	t.Cleanup(forge.Close)
	putFile(t, "c.yaml", fmt.Sprintf(`owner: prod
stateDir: state
resync: 300ms
listen: {status: "127.0.0.1:0"}
git: {url: repo.git, requireMergedPR: false, interval: 200ms}
forge: {type: github, repository: acme/dns, apiURL: %q, token: {env: FORGE_TOKEN}}
providers: {bind: {type: rfc2136, server: %q, tsig: {name: zonegate, algorithm: hmac-sha256, secret: {env: TSIG}}}}
notify: [%s]
`, forge.URL, c.bind.Addr, hooks))
	return c
}

func (c *chatRig) declare(records ...string) {
	value(c.repo.Commit("main", "", "Edit", map[string]string{
		"zones/_policy.yaml": "zones: {example.com: {providers: [bind]}}\nteams: {web: {names: [example.com], namespaces: [web]}}\n",
		"zones/web.yaml":     "zones:\n  example.com:\n    records: [" + strings.Join(records, ", ") + "]\n",
	}))(c)
}

func (c *chatRig) until(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("never saw %s; the log:\n%s", what, fileText("log"))
		}
	}
}

func (c *chatRig) received() []notify.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.messages)
}

// want takes the messages so far, which must be of exactly these kinds.
func (c *chatRig) want(kinds ...notify.Kind) []notify.Message {
	c.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	messages := c.messages
	c.messages = nil
	if !slices.EqualFunc(messages, kinds, func(m notify.Message, kind notify.Kind) bool { return m.Event == kind }) {
		c.Fatalf("got %+v, want %v", messages, kinds)
	}
	return messages
}

func (c *chatRig) await(kinds ...notify.Kind) []notify.Message {
	c.Helper()
	c.until(fmt.Sprint(kinds), func() bool { return len(c.received()) >= len(kinds) })
	return c.want(kinds...)
}

func TestRunOnceNotifiesOfEachChangeOnce(t *testing.T) {
	c := newChatRig(t, false)
	var records []string
	for i := range 42 {
		records = append(records, fmt.Sprintf("{name: h%d, type: A, from: wan}", i))
	}
	// Each run is made twice, and the second has nothing to tell.
	runs := func(exit int, kinds ...notify.Kind) []notify.Message {
		t.Helper()
		stdout, stderr := cli(t, exit, "", "run", "--once", "--wan-ip", "203.0.113.2")
		if strings.Contains(stdout+stderr+fileText("state/state.json"), "T0KEN") || !strings.Contains(stderr, "status 404") {
			t.Errorf("want the failed delivery logged without its address, got:\n%s", stderr)
		}
		messages := c.want(kinds...)
		cli(t, exit, "", "run", "--once", "--wan-ip", "203.0.113.2")
		c.want()
		return messages
	}
	c.declare(records...)
	cli(t, 0, "", "run", "--once", "--wan-ip", "203.0.113.1")
	c.want()
	wantText(t, runs(0, notify.WAN)[0].Text, "from `203.0.113.1` to `203.0.113.2`")

	c.declare(records[0])
	held := runs(0, notify.Held)[0]
	wantText(t, held.Text, "41 changes held", "approve: [", "zones/web.yaml")
	if held.Team != "web" || held.Owner != "prod" || !strings.Contains(held.URL, "/acme/dns/commit/") {
		t.Errorf("got %+v", held)
	}

	// The hold is not forgotten while the provider is down.
	c.bind.Stop()
	wantText(t, runs(1, notify.Degraded)[0].Text, "cannot read example.com at bind")
	if err := c.bind.Restart(); err != nil {
		t.Fatal(err)
	}
	runs(0, notify.Recovered)

	// BIND refuses an MX whose target in the zone has no address.
	c.declare(append(records, `{name: "@", type: MX, value: 10 nowhere}`)...)
	wantText(t, runs(1, notify.Failed, notify.Degraded)[0].Text, "`example.com MX`")
}

func TestControllerNotifiesAndMeasuresWhileAReceiverHangs(t *testing.T) {
	c := newChatRig(t, true)
	c.declare("{name: www, type: A, value: 192.0.2.1}", "{name: shop, from: service/web/shop}")
	putFile(t, "objects.yaml", "{apiVersion: v1, kind: Service, metadata: {namespace: web, name: other}}")
	log := value(os.Create("log"))(t)
	defer log.Close()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { run(ctx, []string{"run", "--manifests", "objects.yaml"}, nil, io.Discard, log) })
	untilAnswer := func(want string) {
		t.Helper()
		c.until(want, func() bool { return slices.Equal(value(c.bind.Query("www.example.com", record.A))(t), []string{want}) })
	}
	untilMetric := func(line string, present bool) {
		t.Helper()
		address := regexp.MustCompile(`listener=status address=(\S+)`).FindStringSubmatch(fileText("log"))[1]
		c.until(line, func() bool {
			response, err := http.Get("http://" + address + "/metrics")
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			return strings.Contains(string(value(io.ReadAll(response.Body))(t)), line) == present
		})
	}
	byHand := func(line string) {
		t.Helper()
		if err := c.bind.Add("example.com", line); err != nil {
			t.Fatal(err)
		}
	}
	untilAnswer("192.0.2.1")
	untilMetric(`zonegate_sources_gone{team="web"} 1`, true)

	byHand("www A 192.0.2.66")
	wantText(t, c.await(notify.Drift)[0].Text, "www.example.com A")
	c.declare("{name: www, type: A, value: 192.0.2.2}")
	untilAnswer("192.0.2.2")
	untilMetric(`zonegate_sources_gone{team="web"} 0`, true)

	pin := reconcile.PinKey("example.com", "www.example.com")
	byHand(string(pin.Name) + `. TXT "v=zonegate1-pin name=www.example.com until=2096-10-02T07:06:40Z reason=failover"`)
	wantText(t, c.await(notify.Pinned)[0].Text, "www.example.com until 2096-10-02T07:06:40Z (failover)")
	untilMetric(`zonegate_pin_expiry_timestamp_seconds{team="web"} 4e+09`, true)
	untilMetric(`zonegate_notifications_total{result="sent"} 2`, true)
	if err := c.bind.Remove("example.com", pin.Name, pin.Type); err != nil {
		t.Fatal(err)
	}
	untilMetric("zonegate_pin_expiry_timestamp_seconds{", false)
	c.want()
}

func TestOnlyTheLeaderNotifiesAndTheNextRepeatsNothing(t *testing.T) {
	var mu sync.Mutex
	var posts []string
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message notify.Message
		_ = json.NewDecoder(r.Body).Decode(&message) // a bad body shows as a missing event
		mu.Lock()
		defer mu.Unlock()
		posts = append(posts, r.URL.Path+" "+string(message.Event))
	}))
	defer chat.Close()
	r := install(newRig(t, oneZone("example.com")))
	wantPosts := func(want ...string) {
		t.Helper()
		var got []string
		r.until(fmt.Sprint(want), func() bool {
			mu.Lock()
			defer mu.Unlock()
			got = slices.Clone(posts)
			return len(got) >= len(want)
		})
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	r.config += "notify: [{url: {env: CHAT}}]\n"
	start := func(name string) *process {
		t.Setenv("CHAT", chat.URL+"/"+name)
		return r.start(name, "run")
	}
	const sound, faulty = "{name: www, type: A, value: 192.0.2.%d}", "{name: bad, type: A, value: nonsense}"
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": teamFile(fmt.Sprintf(sound, 1), faulty)})
	first := start("first")
	wantPosts("/first degraded")
	second := start("second")
	r.until("the follower to serve the leader's status", func() bool { return len(r.status(second).Teams) > 0 })

	first.end(syscall.SIGTERM)
	r.land(map[string]string{"zones/team-a.yaml": teamFile(fmt.Sprintf(sound, 2), faulty)})
	r.untilDNS("www.example.com", record.A, "192.0.2.2")
	// Only a leader that has the first one's memory can know that this is a recovery.
	r.land(map[string]string{"zones/team-a.yaml": teamFile(fmt.Sprintf(sound, 2))})
	wantPosts("/first degraded", "/second recovered")
}
