package route53_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
	"github.com/zonegate/zonegate/zones/record"
)

func (f *fixture) expectWWW(t *testing.T, want ...route53test.Set) {
	t.Helper()
	if got := f.Sets(f.id, "www."+zone); !slices.EqualFunc(got, want, func(a, b route53test.Set) bool { return reflect.DeepEqual(a, b) }) {
		t.Errorf("the server holds %+v, want %+v", got, want)
	}
}

func TestWriteFailures(t *testing.T) {
	type faults = []route53test.Fault
	throttled := route53test.Fault{Status: 400, Code: "Throttling"}
	for name, c := range map[string]struct {
		faults faults
		want   error
		writes int
		made   bool
	}{
		"throttled for a while": {faults{throttled, {Status: 400, Code: "PriorRequestNotComplete"}}, nil, 3, true},
		"throttled for good":    {slices.Repeat(faults{throttled}, 9), provider.ErrUnavailable, 8, false},
		"lost on the way":       {faults{{}, {Status: 500, Code: "InternalFailure"}}, nil, 3, true},
		"made, then dropped":    {faults{{Made: true}}, provider.ErrUnavailable, 2, true},
		"made, then 500":        {faults{{Made: true, Status: 500, Code: "InternalFailure"}, throttled}, provider.ErrUnavailable, 3, true},
		"made, empty answer":    {faults{{Mangle: func([]byte) []byte { return nil }}}, provider.ErrUnavailable, 2, true},
		"denied":                {faults{{Status: 403, Code: "AccessDenied"}}, provider.ErrAuth, 1, false},
		"refused":               {faults{throttled, {Status: 400, Code: "InvalidChangeBatch"}}, provider.ErrRefused, 2, false},
		"another service's":     {faults{{Status: 403, Code: "AccessDenied", Message: "The resource hostedzone/Z1 can only be managed through AWS Cloud Map"}}, provider.ErrZoneRefused, 1, false},
		"zone gone":             {faults{{Status: 404, Code: "NoSuchHostedZone"}}, provider.ErrUnavailable, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.failWrites(c.faults...)
			expectError(t, f.write(t, nil, www(record.A, "192.0.2.1")), c.want, "")
			if made := len(f.read(t)) == 1; made != c.made || f.Writes() != c.writes {
				t.Errorf("made: %t, after %d writes", made, f.Writes())
			}
		})
	}
}

func TestAStaleEditFailsItsWholeBatch(t *testing.T) {
	f := start(t, route53test.NewSet("www."+zone, "A", 300, "192.0.2.1"))
	before := &f.read(t)[0]
	theirs := route53test.NewSet("www."+zone+".", "A", 300, "192.0.2.9")
	f.Put(f.id, theirs)
	for _, edit := range []provider.Edit{
		{Before: before}, {Before: before, After: www(record.A, "192.0.2.2")}, {After: before},
		{Before: www(record.A, "192.0.2.1")}, {Before: www(record.ALIAS, alb)},
	} {
		expectError(t, f.p.Write(t.Context(), zone, []provider.Edit{{After: www(record.TXT, "new")}, edit}), provider.ErrStale, "www")
		f.expectWWW(t, theirs)
	}
	expectError(t, f.write(t, nil, www(record.CNAME, "example.net.")), provider.ErrRefused, "conflicts with other records")
}

func TestDeletionRepeatsTheStoredSpelling(t *testing.T) {
	for _, keepStored := range []bool{true, false} {
		f := start(t, route53test.NewSet("www."+zone, "TXT", 300, `"z"`, `"a" "\142"`))
		before := f.read(t)[0]
		if !keepStored {
			before.Stored = nil
		}
		must(t, f.write(t, &before, www(record.TXT, "é\t\\065")))
		f.expectWWW(t, route53test.NewSet("www."+zone+".", "TXT", 300, `"\303\251\011\\065"`))
	}
}

func TestAFullBatchIsTaken(t *testing.T) {
	for _, width := range []int{1, 200} {
		f := start(t)
		batch := f.p.Limits().Batch
		var edits []provider.Edit
		for spent := 0; ; {
			edit := provider.Edit{After: new(record.NewSet(record.Name(fmt.Sprint("n", len(edits), ".", zone)), record.TXT, 60, fmt.Sprintf("%0*d", width, 0)))}
			if edits, spent = append(edits, edit), spent+batch.Cost(edit); spent > batch.Budget {
				break
			}
		}
		expectError(t, f.p.Write(t.Context(), zone, edits), provider.ErrRefused, "limit")
		must(t, f.p.Write(t.Context(), zone, edits[1:]))
	}
}

func TestAliasKeepsItsShape(t *testing.T) {
	const other, otherZone, cdn = "web-3.eu-west-1.elb.amazonaws.com.", "Z32O12XQLNTSW2", "d1.cloudfront.net."
	f := start(t)
	must(t, f.write(t, nil, www(record.ALIAS, alb)))
	f.expectWWW(t, alias("www", "A", "dualstack."+alb, albZone, false), alias("www", "AAAA", "dualstack."+alb, albZone, false))
	live, limits := &f.read(t)[0], f.p.Limits()
	for _, target := range []string{alb, "dualstack." + alb} {
		if want := limits.AsStored(www(record.ALIAS, target), []*record.Set{live}); !want.Same(live) {
			t.Errorf("%v would differ from %v for ever", want, live)
		}
	}

	f.Put(f.id, alias("www", "A", alb, albZone, true))
	must(t, f.write(t, live, www(record.ALIAS, other)))
	f.expectWWW(t, alias("www", "A", other, otherZone, true), alias("www", "AAAA", "dualstack."+other, otherZone, false))
	expectError(t, f.write(t, live, nil), provider.ErrStale, "")

	must(t, f.write(t, www(record.ALIAS, other), www(record.ALIAS, cdn)))
	f.expectWWW(t, alias("www", "A", cdn, "Z2FDTNDATAQYW2", false), alias("www", "AAAA", cdn, "Z2FDTNDATAQYW2", false))
	must(t, f.write(t, &f.read(t)[0], nil))
	f.expectWWW(t)

	address := route53test.NewSet("www."+zone+".", "AAAA", 60, "2001:db8::1")
	f.Put(f.id, alias("www", "A", alb, albZone, true), address)
	must(t, f.write(t, www(record.ALIAS, alb), www(record.ALIAS, nlb)))
	f.expectWWW(t, alias("www", "A", nlb, nlbZone, true), address)
}
