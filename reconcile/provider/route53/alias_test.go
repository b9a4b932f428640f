package route53_test

import (
	"context"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	bucket, bucketZone         = "s3-website.eu-west-2.amazonaws.com.", "Z3GKZC51ZF0DB4"
	gateway, gatewayZone       = "d-1.execute-api.eu-west-2.amazonaws.com.", "ZJ5UAJN8Y3Z2Q"
	cloudFront, cloudFrontZone = "d1.cloudfront.net.", "Z2FDTNDATAQYW2"
)

// laterTargets are those that the first release listed as Opaque, with their hosted zones. None has IPv6.
var laterTargets = map[string]string{
	bucket:                                bucketZone,
	gateway:                               gatewayZone,
	"s3-website-eu-west-1.amazonaws.com.": "Z1BKCTXD74EZPE",
	"vpce-1-a.vpce-svc-1.eu-west-2.vpce.amazonaws.com.": "Z7K1066E3PUKB",
	"a1.awsglobalaccelerator.com.":                      "Z2BJ6XQ5FK7U4H",
	"shop.eu-west-2.elasticbeanstalk.com.":              "Z1GKAAAUGATPF1",
}

func TestNewAliasHasOnlyItsTargetsTypes(t *testing.T) {
	for target, id := range laterTargets {
		f := start(t)
		f.sync(t, "shared", "www ALIAS "+target)
		f.expectWWW(t, alias("www", "A", target, id, false))
	}
}

func TestUpgradeDeletesNoAliasThatWasLeftAlone(t *testing.T) {
	for target, id := range laterTargets {
		live := alias("www", "A", target, id, true)
		f := start(t, live)
		f.Put(f.id, route53test.NewSet("a."+zone, "A", 300, "192.0.2.1"), alias("b", "A", "a."+zone+".", f.id, false))
		expectPlan(t, f.plan(t, "exclusive", "a A 192.0.2.1"), "")

		f.sync(t, "exclusive", "a A 192.0.2.1", "www ALIAS "+target)
		f.expectWWW(t, live)
		expectPlan(t, f.plan(t, "exclusive", "a A 192.0.2.1"), "delete www ALIAS")
	}
	// The release managed this one, so it needs no mark.
	expectPlan(t, start(t, alias("www", "A", alb, albZone, false)).plan(t, "exclusive"), "delete www ALIAS")
}

func TestAliasThatWouldBeWrittenOtherwiseIsOpaque(t *testing.T) {
	f := start(t)
	f.Put(f.id, alias("other-id", "A", bucket, albZone, false), alias("other-zone", "A", "a."+zone+".", "ZOTHER", false), alias("cname", "CNAME", "a."+zone+".", f.id, false))
	for _, set := range f.read(t) {
		if !set.Opaque || set.Type == record.ALIAS {
			t.Errorf("got %+v", set)
		}
	}
}

func TestAliasUpdateKeepsWhatTheNewTargetAllows(t *testing.T) {
	const otherGateway, otherCloudFront = "d-2.execute-api.eu-west-2.amazonaws.com.", "d2.cloudfront.net."
	both := func(target, id string) []route53test.Set {
		return []route53test.Set{alias("www", "A", target, id, true), alias("www", "AAAA", target, id, true)}
	}
	for _, c := range []struct{ live, want []route53test.Set }{
		{live: both(cloudFront, cloudFrontZone), want: both(otherCloudFront, cloudFrontZone)},
		{live: both(gateway, gatewayZone), want: both(otherGateway, gatewayZone)},
		{live: both("dualstack."+alb, albZone), want: both(bucket, bucketZone)[:1]},
		{live: both(bucket, bucketZone)[:1], want: both(nlb, nlbZone)[:1]},
	} {
		f := start(t, c.live...)
		must(t, f.write(t, &f.read(t)[0], www(record.ALIAS, c.want[0].Alias.DNSName)))
		f.expectWWW(t, c.want...)
	}
}

func TestAliasIsWrittenAfterItsTarget(t *testing.T) {
	// Each target sorts after its alias.
	for target, types := range map[string][]string{"z ALIAS " + bucket: {"A"}, "z ALIAS " + alb: {"A", "AAAA"}, "z A 192.0.2.1": {"A"}} {
		f := start(t)
		f.sync(t, "shared", "www ALIAS y.example.com.", "y ALIAS z.example.com.", target)
		var want []route53test.Set
		for _, typ := range types {
			want = append(want, alias("www", typ, "y.example.com.", f.id, false))
		}
		f.expectWWW(t, want...)
		if f.Writes() != 1 {
			t.Errorf("%s took %d writes", target, f.Writes())
		}
	}
}

// deletionLog notes the addresses that are deleted through it, in order.
type deletionLog struct {
	provider.Provider
	labels []string
}

func (l *deletionLog) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	for _, edit := range edits {
		if edit.After == nil && edit.Before.Type.IsAddress() {
			l.labels = append(l.labels, edit.Before.Name.Relative(zone))
		}
	}
	return l.Provider.Write(ctx, zone, edits)
}

func TestAliasIsDeletedBeforeItsTarget(t *testing.T) {
	// These keep the deletions below the guard's share.
	bystanders := []string{"w TXT x", "x TXT x", "y TXT x", "z TXT x"}
	for _, left := range [][]string{bystanders, append(bystanders, "a CNAME example.net.")} {
		f := start(t)
		f.sync(t, "shared", append(bystanders, "a A 192.0.2.1", "b ALIAS a.example.com.", "c ALIAS b.example.com.")...)
		log := &deletionLog{Provider: f.p}
		reconcile.Apply(t.Context(), log, f.plan(t, "shared", left...), nil)
		if !slices.Equal(log.labels, []string{"c", "b", "a"}) {
			t.Errorf("deleted in the order %v", log.labels)
		}
	}
}

func TestAliasAndTargetChangePlaces(t *testing.T) {
	f := start(t)
	f.sync(t, "shared", "www A 192.0.2.1", "www AAAA 2001:db8::1", "dualstack ALIAS www.example.com.")
	f.sync(t, "shared", "dualstack A 192.0.2.1", "dualstack AAAA 2001:db8::1", "www ALIAS dualstack.example.com.")
	f.expectWWW(t, alias("www", "A", "dualstack.example.com.", f.id, false), alias("www", "AAAA", "dualstack.example.com.", f.id, false))
}

func TestAliasWithoutTargetIsRefusedInThePlan(t *testing.T) {
	const toA = "www ALIAS a.example.com."
	f := start(t)
	expectPlan(t, f.plan(t, "shared", toA, "www TXT x"), "create www TXT; error provider-limit")
	expectPlan(t, f.plan(t, "shared", toA, "a CNAME example.net."), "create a CNAME; error provider-limit")
	expectPlan(t, f.plan(t, "shared", toA, "a AAAA 2001:db8::1"), "create a AAAA; error provider-limit")
	expectPlan(t, f.plan(t, "shared", toA, "a ALIAS b.example.com."), "error provider-limit; error provider-limit")
	expectPlan(t, f.plan(t, "shared", toA, "a ALIAS www.example.com."), "error provider-limit; error provider-limit")

	f.sync(t, "shared", "www CNAME example.net.")
	expectPlan(t, f.plan(t, "shared", toA, "www TXT x"), "error provider-limit")

	routed := route53test.NewSet("a."+zone, "A", 60, "192.0.2.1")
	routed.SetIdentifier, routed.Weight = "blue", new(1)
	f.Put(f.id, routed)
	f.sync(t, "shared", toA)
}

func TestTargetOutlivesItsAlias(t *testing.T) {
	const toA = "www ALIAS a.example.com."
	f := start(t)
	f.sync(t, "shared", toA, "a A 192.0.2.1")
	expectPlan(t, f.plan(t, "shared", toA), "error provider-limit")
	expectPlan(t, f.plan(t, "shared", toA, "a CNAME example.net."), "error provider-limit")
	expectPlan(t, f.plan(t, "shared", toA, "a ALIAS "+alb), "delete a A; create a ALIAS")

	f.Put(f.id, alias("theirs", "A", "a.example.com.", f.id, false))
	expectPlan(t, f.plan(t, "shared"), "delete a A; delete www ALIAS; warning dangling-target")
}

func TestCloudFrontInAPrivateZone(t *testing.T) {
	f := start(t)
	expectPlan(t, f.plan(t, "shared", "www ALIAS "+cloudFront), "create www ALIAS")
	f.AddZone(zone, true)
	f.p = f.connect(t, route53.Options{Private: true})
	expectPlan(t, f.plan(t, "shared", "www ALIAS "+cloudFront, "lb ALIAS "+alb), "create lb ALIAS; error provider-limit")
}
