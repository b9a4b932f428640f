package kubestatus

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestPackFitsIncompressibleText(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	noise := func(n int) string {
		raw := make([]byte, n)
		_, _ = random.Read(raw)
		return base64.StdEncoding.EncodeToString(raw)
	}
	whole := report.Status{Teams: []report.Team{ready("a")}, Omitted: report.Omitted{Records: 7}}
	whole.Records = []report.Record{{Values: []string{noise(2 << 20)}}}
	for range 3000 {
		whole.Problems = append(whole.Problems, record.Problem{Message: noise(600)})
		whole.Changes = append(whole.Changes, report.Change{From: noise(600)})
		whole.Records = append(whole.Records, report.Record{Values: []string{noise(600)}})
	}
	_, packed, err := new(packer).pack(whole)
	if err != nil || len(packed) > maxPacked {
		t.Fatalf("packed %d bytes, %v", len(packed), err)
	}
	got, err := unpack(packed)
	if err != nil || len(got.Teams) != 1 || len(got.Records) < 100 || len(got.Problems) < 100 ||
		len(got.Records)+got.Omitted.Records != 3008 || len(got.Problems)+got.Omitted.Problems != 3000 || len(got.Changes)+got.Omitted.Changes != 3000 {
		t.Errorf("kept %d records and %d problems, omitted %+v, %v", len(got.Records), len(got.Problems), got.Omitted, err)
	}
	for _, bad := range [][]byte{nil, []byte("text"), packed[:len(packed)-4]} {
		if _, err := unpack(bad); err == nil {
			t.Errorf("unpacked %d damaged bytes", len(bad))
		}
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	long, seen := strings.Repeat("a", 62)+"_"+strings.Repeat("b", 300), map[string]string{}
	for _, team := range []string{"team-a", "Team-A", "team_a", "team.a", "team--a", "no-team", zones.NoTeam, "", "_", "x", "é", long, long + "c", dnsSyncName("Team-A")} {
		name := dnsSyncName(team)
		if other, taken := seen[name]; taken || len(validation.IsDNS1123Subdomain(name)) > 0 {
			t.Errorf("%q is named %q, which is invalid or taken by %q", team, name, other)
		}
		seen[name] = team
	}
}

func TestTransitionTimeMovesOnlyWithTheCondition(t *testing.T) {
	then := metav1.NewTime(time.Unix(1000, 0))
	before := []metav1.Condition{{Type: conditionReady, Status: metav1.ConditionFalse, LastTransitionTime: then}}
	for health, kept := range map[reconcile.Health]bool{reconcile.Pending: true, reconcile.Degraded: true, reconcile.Ready: false} {
		got := newTeamStatus(report.Team{Health: health}, commitB, 1, before).Conditions
		if meta.FindStatusCondition(got, conditionReady).LastTransitionTime.Equal(&then) != kept ||
			meta.IsStatusConditionTrue(got, conditionReconciling) != (health == reconcile.Pending) ||
			meta.IsStatusConditionTrue(got, conditionStalled) != (health == reconcile.Degraded) {
			t.Errorf("%s: %+v", health, got)
		}
	}
}
