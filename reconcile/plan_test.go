package reconcile_test

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	xA        = "x A 192.0.2.1"
	exclusive = "ownership: exclusive"
)

func TestStoredFormOfMarks(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sync(file("www A 192.0.2.1"))
	want := record.NewSet("qjebgl4frqb4cjqv0aniut3tfg._zonegate.e.com", record.TXT, 3600, "v=zonegate1 owner=prod name=www.e.com type=A")
	if got := w.Writes()[0][0].After; !reflect.DeepEqual(*got, want) {
		t.Errorf("the first write is %v", got)
	}
}

func TestSetsThatOthersMade(t *testing.T) {
	type sets = []record.Set
	for name, c := range map[string]struct {
		options string
		live    sets
		file    string
		want    string
	}{
		"TXT at the apex":  {"", sets{set("@", "TXT", "t")}, file("@ A 192.0.2.1"), "create @ A"},
		"CNAME in the way": {"", sets{set("x", "CNAME", "f.net.")}, file(xA, "y A 192.0.2.1"), "create y A; conflict"},
		"equal":            {"", sets{set("X", "AAAA", "fd21:0:0:0:0:0:0:2")}, file("x AAAA fd21::2"), "adopt x AAAA"},
		"different":        {"", sets{set("x", "A", "192.0.2.2")}, file(xA), "conflict"},
		"adopted":          {"", sets{set("x", "A", "192.0.2.2")}, file(xA + " adopt: true"), "update x A"},
		"split text":       {exclusive, sets{set("x", "TXT", `"`+strings.Repeat("t", 150)+`" "`+strings.Repeat("t", 110)+`"`)}, file("x TXT " + strings.Repeat("t", 260)), ""},
		"opaque":           {exclusive, sets{set("x", "TXT", `""`), set("y", "HINFO", "a b")}, file("x TXT t adopt: true"), "conflict"},
		"exclusive":        {exclusive, sets{set("x", "TXT", "t"), set("x.old", "TXT", "t"), set("@", "NS", "f.net.")}, file(), "delete x TXT"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.options, provider.Limits{})
			w.Put(zone, c.live...)
			w.want(w.sync(c.file), c.want)
			w.wantSettled()
		})
	}
}

func TestWhatKeepsASet(t *testing.T) {
	type files = map[string]string
	both := file(xA, "x TXT t")
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"nothing":             {files{"a": "zones: {}"}, "delete x A; delete x TXT"},
		"empty file":          {files{"a": ""}, "source-unknown"},
		"misspelt key":        {files{"a": "zones: {e.com: {record: []}}"}, "source-unknown"},
		"misspelt zone":       {files{"a": "zones: {e.con: {}}"}, "source-unknown"},
		"another bad file":    {files{"a": file("y TXT t"), "a/more": "{"}, "create y TXT; source-unknown"},
		"not another team's":  {files{"a": file(xA), "b": "{"}, "delete x TXT"},
		"bad value":           {files{"a": file("x A 192.0.2")}, ""},
		"renamed file":        {files{"aa": both}, "source-unknown"},
		"one file moved away": {files{"a": file(xA), "aa": file("x TXT t")}, ""},
		"a trespasser":        {files{"a": file("x CNAME f.net"), "b": both}, "delete x A; create x CNAME; delete x TXT"},
		"disabled":            {files{"a": "strategy: Disabled\n" + file("y TXT t")}, ""},
		"dry run":             {files{"a": "strategy: DryRun\n" + file(xA, "y TXT t")}, "delete x TXT dry-run; create y TXT dry-run"},
		"ignored":             {files{"_policy": strings.Replace(policy(""), "old.", "x.", 1)}, ""},
		"not the team's end":  {files{"_policy": "zones: {e.com: {providers: p}}\nteams: {}"}, "delete x A; delete x TXT"},
		"refused replacement": {files{"a": file("x CNAME f.net ttl: 60")}, "provider-limit"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", provider.Limits{MinTTL: 300})
			w.sync(both)
			if c.files["_policy"] == "" {
				c.files["_policy"] = policy("")
			}
			w.files = c.files
			w.want(w.apply(w.plan()), c.want)
			w.wantSettled()
		})
	}
}

func TestRecordFiledUnderTheParentZoneIsKept(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.Put("sub.e.com")
	w.files["a"] = strings.Replace(file(xA, "ns A 192.0.2.1"), "e.com", "sub.e.com", 1)
	w.apply(w.planOf("sub.e.com"))
	w.files["a"] = file("x.sub A 192.0.2.1", "sub NS ns.sub.e.com", "ns.sub A 192.0.2.1")
	w.want(w.planOf("sub.e.com"), "delete ns.sub A")
}

func TestTwoOwners(t *testing.T) {
	for _, options := range []string{"", exclusive} {
		w := newWorld(t, "", provider.Limits{})
		w.sync(file(xA))
		w.input.Owner, w.files["_policy"] = "test", policy(options)
		w.want(w.sync(file()), "")
		refused := w.sync(file(xA + " adopt: true"))
		if w.want(refused, "conflict"); !strings.Contains(fmt.Sprint(refused.Problems), "managed by prod") {
			t.Error("the owner is not named")
		}
		w.files["_policy"] = policy("takeOverFrom: prod, " + options)
		w.want(w.sync(file()), "")
		w.want(w.sync(file(xA)), "adopt x A")
		w.want(w.sync(file()), "delete x A")
	}
}

func TestDiscoveredSet(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	const rule = "zones: {e.com: {discover: {kind: Ingress}}}"
	see := func(objects ...*render.Object) *reconcile.Plan {
		w.sources.Cluster = render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": objects}}}
		return w.sync(rule)
	}
	ready := &render.Object{Hosts: []string{"x.e.com"}, IPs: []netip.Addr{netip.MustParseAddr("192.0.2.1")}}
	w.want(see(ready), "create x A")
	w.want(see(&render.Object{Hosts: ready.Hosts}), "source-unknown")
	w.want(see(&render.Object{Fault: "unreadable"}), "invalid; source-unknown")
	w.sources.Cluster = nil
	w.want(w.sync(rule), "source-unknown; source-unknown")
	w.want(see(ready), "")
	w.input.Lingers = func(record.Key) bool { return true }
	w.want(see(), "")
	w.input.Lingers = nil
	w.want(see(), "delete x A")
}

func TestRenamedHomeClusterDeletesNothing(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.files["_policy"] = strings.Replace(policy(""), "namespaces: a", `namespaces: "eu:a"`, 1)
	ready := &render.Object{Hosts: []string{"x.e.com"}, IPs: []netip.Addr{netip.MustParseAddr("192.0.2.1")}}
	w.sources = render.Sources{HomeName: "eu", Cluster: render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": {ready}}}}}
	w.want(w.sync("zones: {e.com: {discover: {kind: Ingress}}}"), "create x A")
	w.sources.HomeName = "europe"
	w.want(w.plan(), "not-granted; source-unknown")
}

func TestProviderLimits(t *testing.T) {
	w := newWorld(t, "", provider.Limits{Types: provider.TypesExcept(record.ALIAS), MinTTL: 300, MaxTTL: 900})
	plan := w.sync(file("@ ALIAS lb.net", xA+" ttl: 60", "y TXT t"))
	if w.want(plan, "create y TXT; provider-limit; provider-limit"); !strings.Contains(fmt.Sprint(plan.Problems), "from 300 to 900") {
		t.Error("the range is not given")
	}
	estate := w.estate()
	unread := reconcile.UnreadPlan(render.Zone(estate.Zones[zone], "p", w.sources), w.Limits(), provider.ErrAuth)
	w.want(unread, "provider-limit; provider-limit; provider-auth")
	if b := reconcile.Summarize(estate, []*reconcile.Plan{unread}).Teams[1]; b.Health != reconcile.Degraded {
		t.Errorf("an unread zone leaves %+v", b)
	}
}

func numbered(prefix string, n int, rest string) (records []string) {
	for i := range n {
		records = append(records, fmt.Sprint(prefix, i, " ", rest))
	}
	return records
}

func TestDeletionGuard(t *testing.T) {
	for _, c := range []struct{ had, kept, held int }{{2, 0, 0}, {3, 0, 3}, {6, 3, 0}, {5, 2, 3}, {30, 20, 0}, {30, 19, 11}} {
		w := newWorld(t, "", provider.Limits{})
		w.files["b"] = file("b TXT t", "c.b TXT t")
		w.sync(file(numbered("n", c.had, "A 192.0.2.1")...))
		retyped := w.sync(file(numbered("n", c.had, "CNAME f.net")...))
		plans := []*reconcile.Plan{retyped, w.sync(file(numbered("n", c.kept, "CNAME f.net")...))}
		if held := len(reconcile.Held(plans)); held != c.held {
			t.Errorf("%+v: %d are held", c, held)
		}
	}
}

func TestApprovalCoversExactlyItsChanges(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sync(file(numbered("n", 4, "TXT t")...))
	status := reconcile.Summarize(w.estate(), []*reconcile.Plan{w.sync(file("n0 TXT t"))}).Teams[0]
	if status.Health != reconcile.Pending || status.ApproveIn != "z/a.yaml" {
		t.Errorf("%+v", status)
	}
	release := func(name, text string) *reconcile.Plan {
		w.files[name] = "approve: [" + status.PlanID + "]\n" + text
		return reconcile.ReleaseApproved([]*reconcile.Plan{w.plan()}, w.estate().Approves)[0]
	}
	if release("b", file()).Writes() || release("a", file()).Writes() {
		t.Error("another team's approval, or one for other changes, counts")
	}
	w.want(w.apply(release("a", file("n0 TXT t"))), "delete n1 TXT; delete n2 TXT; delete n3 TXT")
}

func TestNewSetsDoNotLiftTheGuard(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sync(file(numbered("n", 3, "TXT t")...))
	held := reconcile.Held([]*reconcile.Plan{w.sync(file(numbered("m", 3, "TXT t")...))})
	w.input.Guarded = func(key record.Key) bool {
		return slices.ContainsFunc(held, func(c reconcile.Change) bool { return c.Key == key })
	}
	w.want(w.plan(), "delete n0 TXT delete-guard; delete n1 TXT delete-guard; delete n2 TXT delete-guard")
}

func TestFinishedChallengesAreNotGuarded(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sync(file("_acme-challenge.x TXT t", "_acme-challenge.y TXT t", "_acme-challenge.z TXT t"))
	if held := reconcile.Held([]*reconcile.Plan{w.sync(file())}); len(held) != 3 {
		t.Fatalf("with no Challenge rule, %d deletions are held", len(held))
	}
	w.sources.Cluster = render.Cluster{zones.Challenge: {}}
	w.want(w.sync("zones: {e.com: {discover: {kind: Challenge}}}"),
		"delete _acme-challenge.x TXT; delete _acme-challenge.y TXT; delete _acme-challenge.z TXT")
}

func TestChallengesAreGuardedInAnExclusiveZone(t *testing.T) {
	w := newWorld(t, exclusive, provider.Limits{})
	w.Put(zone, set("_acme-challenge.x", "TXT", "t"), set("_acme-challenge.y", "TXT", "t"), set("_acme-challenge.z", "TXT", "t"))
	w.sources.Cluster = render.Cluster{zones.Challenge: {}}
	if held := reconcile.Held([]*reconcile.Plan{w.sync("zones: {e.com: {discover: {kind: Challenge}}}")}); len(held) != 3 {
		t.Errorf("%d deletions are held", len(held))
	}
}

const teamA = "\nteams: {a: {names: e.com, namespaces: a}}"

func TestANewChildZoneKeepsDiscoveredNames(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sources.Cluster = render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{
		"a": {{Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: "i"}, Hosts: []string{"shop.c.e.com"}}},
	}}}
	w.want(w.sync("zones: {e.com: {discover: {kind: Ingress, target: 192.0.2.1}}}"), "create shop.c A")
	w.files["_policy"] = "zones: {e.com: {providers: p}, c.e.com: {providers: p}}" + teamA
	w.want(w.plan(), "not-granted")

	withChildRule := func(rule string) *reconcile.Plan {
		w.files["a"] = "zones: {e.com: {discover: {kind: Ingress, target: 192.0.2.1}}, c.e.com: {discover: " + rule + "}}"
		return w.plan()
	}
	w.want(withChildRule("{kind: Service}"), "not-granted")
	w.want(withChildRule("{kind: Ingress, labels: dns=public}"), "not-granted")
	w.want(withChildRule("{kind: Ingress, class: internal}"), "not-granted")
	w.want(withChildRule("{kind: Ingress}"), "delete shop.c A")
}

// The steps are those of the manual's known limits.
func TestMovingRecordsToAChildZone(t *testing.T) {
	for _, ownership := range []string{"shared", "exclusive"} {
		w := newWorld(t, "ownership: "+ownership, provider.Limits{})
		w.want(w.sync(file("x.c A 192.0.2.1")), "create x.c A")
		step := func(ignore, parent, want string) {
			w.files["_policy"] = "zones: {e.com: {providers: p, ownership: " + ownership + ignore + "}, c.e.com: {providers: p}}" + teamA
			w.want(w.sync("zones: {"+parent+"c.e.com: {records: {name: x, type: A, value: 192.0.2.1}}}"), want)
			if problems := w.estate().Problems(); len(problems) > 0 {
				t.Error(problems)
			}
		}
		step(", ignore: c.e.com", "", "")
		w.want(w.planOf("c.e.com"), "create x.c A")
		step("", "e.com: {records: {name: c, type: NS, value: ns.net}}, ", "create c NS; delete x.c A")
	}
}

func TestTemplateReplacesNothingForARecordThatWasNotRead(t *testing.T) {
	const head = "templates: {parked: [{name: '@', type: MX, value: 0 .}]}\nzones:\n  e.com:\n    use: [parked]\n"
	const own = "records: [{name: '@', type: MX, value: 10 mail.e.net.}]\n"
	for _, misplaced := range []string{"", "  ", "  e.com:\n    "} {
		w := newWorld(t, "", provider.Limits{})
		w.sync(head + "    " + own)
		w.want(w.sync(head+misplaced+own), string(record.CodeSourceUnknown))
	}
}
