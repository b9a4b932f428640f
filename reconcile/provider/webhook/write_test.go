package webhook_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/reconcile/provider/webhook"
	"github.com/zonegate/zonegate/reconcile/provider/webhook/webhooktest"
	"github.com/zonegate/zonegate/zones/record"
)

var (
	first  = fixture.Set(www, record.A, "192.0.2.1")
	second = fixture.Set(www, record.A, "192.0.2.2")
)

// adjusting returns the options of a server that changes each endpoint in place.
func adjusting(change func(*webhooktest.Endpoint)) webhooktest.Options {
	return webhooktest.Options{Adjust: func(e webhooktest.Endpoint) []webhooktest.Endpoint {
		change(&e)
		return []webhooktest.Endpoint{e}
	}}
}

func TestWriteLooksFirst(t *testing.T) {
	p, server := start(t, webhooktest.Options{})
	fixture.Read(t, p)
	server.Put(endpoint(www, "A", "192.0.2.9"))
	wantError(t, fixture.Write(t, p, nil, first), provider.ErrStale, www)
	wantError(t, fixture.Write(t, p, first, second), provider.ErrStale, www)
	wantError(t, fixture.Write(t, p, first, nil), provider.ErrStale, www)
	fixture.WantEqual(t, server.Lines(), []string{"www.example.com 300 A 192.0.2.9"})
}

func TestWriteSeesOurOwnEarlierWrite(t *testing.T) {
	p, server := start(t, webhooktest.Options{})
	wantError(t, fixture.Write(t, p, nil, first), nil, "")
	wantError(t, fixture.Write(t, p, nil, second), provider.ErrStale, www)
	fixture.WantEqual(t, server.Lines(), []string{"www.example.com 300 A 192.0.2.1"})
}

func TestWriteTakesOneSet(t *testing.T) {
	p, server := start(t, webhooktest.Options{})
	edits := []provider.Edit{{After: first}, {After: fixture.Set(zone, record.A, "192.0.2.1")}}
	wantError(t, p.Write(t.Context(), zone, edits), provider.ErrRefused, "one record set at a time")
	wantError(t, fixture.Write(t, p, nil, fixture.Set(zone, record.MX, "10 mail.test.")), provider.ErrRefused, "has no MX records")
	fixture.WantEqual(t, server.Methods(), nil)
}

func TestWriteWithoutAClearAnswerIsNoRefusalAndIsNotRepeated(t *testing.T) {
	madeThen500 := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusInternalServerError)
	}
	for _, fault := range []standin.Interceptor{madeThen500, standin.LoseAnswer} {
		p, server := start(t, webhooktest.Options{})
		server.Intercept(standin.On("POST /records", 1, 1, fault))
		wantError(t, fixture.Write(t, p, nil, first), provider.ErrUnavailable, "")
		wantError(t, fixture.Write(t, p, nil, first), nil, "")
		fixture.WantEqual(t, server.Lines(), []string{"www.example.com 300 A 192.0.2.1"})
	}
}

func TestRefusalOfASecondCallDoesNotPromiseThatNothingChanged(t *testing.T) {
	p, server := start(t, webhooktest.Options{OnePerTarget: true}, endpoint(www, "A", "192.0.2.1"), endpoint(www, "A", "192.0.2.2"))
	server.Intercept(standin.On("POST /records", 2, 2, standin.Answer(http.StatusBadRequest, "")))
	wantError(t, fixture.Write(t, p, fixture.Set(www, record.A, "192.0.2.1", "192.0.2.2"), first), provider.ErrUnavailable, "partly changed")
}

func TestDroppedWriteIsNotReportedAsApplied(t *testing.T) {
	p, server := start(t, webhooktest.Options{})
	server.Intercept(standin.On("POST /records", 1, always, standin.Answer(http.StatusNoContent, "")))
	sent := reconcile.Send(t.Context(), p, plan(t, p, "", "{name: www, type: A, values: [192.0.2.1]}"), reconcile.SendOptions{})
	if change := sent.Confirm(fixture.Read(t, p), nil).Changes[0]; change.Outcome == reconcile.Applied && !change.Unconfirmed {
		t.Error("the change counts as applied")
	}
}

func TestUndoOfAnUnsetTTLSendsOne(t *testing.T) {
	p, server := start(t, webhooktest.Options{})
	wantError(t, fixture.Write(t, p, nil, new(record.NewSet(www, record.A, 0, "192.0.2.1"))), nil, "")
	fixture.WantEqual(t, server.Lines(), []string{"www.example.com 300 A 192.0.2.1"})
}

func TestQuotingDecidesWhatIsSent(t *testing.T) {
	for quoting, want := range map[webhook.Quoting]string{webhook.Quoted: `"say \"hi\"; x"`, webhook.Plain: `say "hi"; x`} {
		server := serve(t, webhooktest.Options{}, endpoint(www, "TXT", "bare", `"quoted"`))
		p := connect(t, server.URL, webhook.Options{Quoting: quoting})
		wantError(t, fixture.Write(t, p, fixture.Set(www, record.TXT, "bare", "quoted"), fixture.Set(www, record.TXT, `say "hi"; x`)), nil, "")
		fixture.WantEqual(t, server.Lines(), []string{"www.example.com 300 TXT " + want})
	}
}

func TestTextThatCouldNotBeReadBackIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		quoting webhook.Quoting
		values  []string
	}{
		"double quote": {webhook.Plain, []string{`"wrapped"`}},
		"UTF-8":        {webhook.Plain, []string{"\xff"}},
		"255 bytes":    {webhook.Stripped, []string{strings.Repeat("a", 510), "b"}},
	} {
		p := connect(t, serve(t, webhooktest.Options{}).URL, webhook.Options{Quoting: c.quoting})
		wantError(t, fixture.Write(t, p, nil, fixture.Set(www, record.TXT, c.values...)), provider.ErrRefused, want)
	}
}

func TestPlanConvergesOnWhatTheServerStores(t *testing.T) {
	const records = "{name: a, type: A, ttl: 20, values: [192.0.2.1]}, {name: b, type: A, ttl: 700, values: [192.0.2.1]}"
	for name, c := range map[string]struct {
		server webhooktest.Options
		ttls   [2]string
	}{
		"a lowest TTL": {adjusting(func(e *webhooktest.Endpoint) { e.TTL = max(e.TTL, 60) }), [2]string{"60", "700"}},
		"no TTL":       {adjusting(func(e *webhooktest.Endpoint) { e.TTL = 0 }), [2]string{"0", "0"}},
		"a twin": {webhooktest.Options{Adjust: func(e webhooktest.Endpoint) []webhooktest.Endpoint {
			if e.Type != "A" {
				return []webhooktest.Endpoint{e}
			}
			return []webhooktest.Endpoint{endpoint(e.Name, "AAAA", "2001:db8::1"), e}
		}}, [2]string{"20", "700"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, server := start(t, c.server)
			// Each run of the command line has a new provider, which remembers no write.
			converge(t, connect(t, server.URL, webhook.Options{}), "", records)
			fixture.WantEqual(t, len(plan(t, connect(t, server.URL, webhook.Options{}), "", records).Changes), 0)
			fixture.WantEqual(t, server.Lines(), []string{"a.example.com " + c.ttls[0] + " A 192.0.2.1", "b.example.com " + c.ttls[1] + " A 192.0.2.1"})
		})
	}
}

func TestDroppedTypeFailsThePlan(t *testing.T) {
	p, _ := start(t, webhooktest.Options{Adjust: func(e webhooktest.Endpoint) []webhooktest.Endpoint {
		if e.Type == "AAAA" || e.Name == www {
			return nil
		}
		return []webhooktest.Endpoint{e}
	}})
	planned := plan(t, p, "", `{name: a, type: AAAA, values: ["2001:db8::1"]}`)
	if len(planned.Changes) > 0 || !slices.ContainsFunc(planned.Problems, func(p record.Problem) bool { return p.Code == record.CodeProviderLimit }) {
		t.Errorf("the plan has %d changes and the problems %v", len(planned.Changes), planned.Problems)
	}
	wantError(t, fixture.Write(t, p, nil, first), provider.ErrRefused, "would drop it")
}

func TestAdjustmentThatThePlanDidNotShowIsRefused(t *testing.T) {
	for want, change := range map[string]func(*webhooktest.Endpoint){
		"with the TTL 1":     func(e *webhooktest.Endpoint) { e.TTL = 1 },
		`as ["192.0.2.200"]`: func(e *webhooktest.Endpoint) { e.Targets = []string{"192.0.2.200"} },
		"cannot manage":      func(e *webhooktest.Endpoint) { e.Properties = []webhooktest.Property{{Name: "alias", Value: "true"}} },
	} {
		p, server := start(t, adjusting(func(e *webhooktest.Endpoint) {
			if e.Name == www {
				change(e)
			}
		}))
		wantError(t, fixture.Write(t, p, nil, first), provider.ErrRefused, want)
		fixture.WantEqual(t, server.Lines(), nil)
	}
}

func TestRefusedUpdateLosesNoValue(t *testing.T) {
	before := fixture.Set(www, record.A, "192.0.2.1", "192.0.2.2")
	want := []string{"www.example.com 300 A 192.0.2.1", "www.example.com 300 A 192.0.2.2"}
	after := fixture.Set(www, record.A, "192.0.2.1", "192.0.2.2", "192.0.2.3")
	refuse := standin.Answer(http.StatusInternalServerError, "")

	t.Run("after the other endpoints were deleted", func(t *testing.T) {
		p, server := start(t, webhooktest.Options{OnePerTarget: true}, endpoint(www, "A", "192.0.2.1"), endpoint(www, "A", "192.0.2.2"))
		server.Intercept(standin.On("POST /records", 2, 2, refuse))
		wantError(t, fixture.Write(t, p, before, after), provider.ErrUnavailable, "put back")
		fixture.WantEqual(t, server.Lines(), want)
	})
	t.Run("at a server that deletes and then creates", func(t *testing.T) {
		p, server := start(t, webhooktest.Options{}, endpoint(www, "A", before.Values...), endpoint("z."+zone, "A", "192.0.2.9"))
		server.Intercept(standin.On("POST /records", 1, 1, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			server.Remove(www)
			refuse(w, r, next)
		}))
		wantError(t, fixture.Write(t, p, before, after), provider.ErrUnavailable, "put back")
		fixture.WantEqual(t, server.Lines(), append(want, "z.example.com 300 A 192.0.2.9"))
	})
}

func TestUpdateThatWasMadeIsNotTakenBack(t *testing.T) {
	for _, after := range []*record.Set{first, fixture.Set(www, record.A, "192.0.2.3")} {
		p, server := start(t, webhooktest.Options{}, endpoint(www, "A", "192.0.2.1", "192.0.2.2"))
		server.Intercept(standin.On("POST /records", 1, 1, standin.LoseAnswer))
		wantError(t, fixture.Write(t, p, fixture.Set(www, record.A, "192.0.2.1", "192.0.2.2"), after), provider.ErrUnavailable, "")
		fixture.WantEqual(t, server.Lines(), []string{"www.example.com 300 A " + after.Values[0]})
	}
}
