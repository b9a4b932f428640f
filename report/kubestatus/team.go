package kubestatus

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
)

const (
	maxMessage  = 1024
	shortCommit = 7
	maxStem     = 63
)

// The conditions that kstatus reads. The last two are present only while true.
const (
	conditionReady       = "Ready"
	conditionReconciling = "Reconciling"
	conditionStalled     = "Stalled"
)

// teamStatus is a DNSSync's status. deploy/base/dnssync-crd.yaml must list every field.
type teamStatus struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	Team               string             `json:"team"`
	Health             reconcile.Health   `json:"health"`
	Strategy           zones.Strategy     `json:"strategy"`
	Records            int                `json:"records"`
	Held               int                `json:"held"`
	PlanID             string             `json:"planId,omitempty"`
	ApproveIn          string             `json:"approveIn,omitempty"`
	Commit             string             `json:"commit,omitempty"`
	ShortCommit        string             `json:"shortCommit,omitempty"`
	Reasons            []string           `json:"reasons,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

// newTeamStatus describes a team. A condition that stands as it did before keeps its transition time.
func newTeamStatus(team report.Team, commit gitsync.Hash, generation int64, before []metav1.Condition) teamStatus {
	s := teamStatus{
		ObservedGeneration: generation, Team: clip(team.Name, maxMessage), Health: team.Health, Strategy: team.Strategy,
		Records: team.Records, Held: team.Held, PlanID: team.PlanID, ApproveIn: clip(team.ApproveIn, maxMessage),
		Commit: string(commit), ShortCommit: string(commit[:min(len(commit), shortCommit)]), Conditions: slices.Clone(before),
	}
	for _, reason := range team.Reasons {
		s.Reasons = append(s.Reasons, clip(reason, maxMessage))
	}
	ready, abnormal, reason, message := metav1.ConditionFalse, conditionReconciling, "Waiting", ""
	switch {
	case team.Health == reconcile.Degraded:
		abnormal, reason = conditionStalled, "Degraded"
	case team.Health == reconcile.Ready && team.Strategy == zones.Disabled:
		ready, abnormal, reason, message = metav1.ConditionTrue, "", "Disabled", "the team's records are left as they are"
	case team.Health == reconcile.Ready:
		ready, abnormal, reason, message = metav1.ConditionTrue, "", "InSync", "DNS is as Git says"
	case team.Held > 0:
		reason = "ChangesHeld"
	}
	if len(s.Reasons) > 0 {
		message = s.Reasons[0]
	}
	set := func(kind string, status metav1.ConditionStatus) {
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{
			Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: generation,
			LastTransitionTime: metav1.Now().Rfc3339Copy(),
		})
	}
	set(conditionReady, ready)
	for _, kind := range []string{conditionReconciling, conditionStalled} {
		if kind == abnormal {
			set(kind, metav1.ConditionTrue)
		} else {
			meta.RemoveStatusCondition(&s.Conditions, kind)
		}
	}
	return s
}

var notInStem = regexp.MustCompile(`[^a-z0-9]+`)

// stem returns the nearest thing to text that is a DNS label.
func stem(text string) string {
	text = strings.Trim(notInStem.ReplaceAllString(strings.ToLower(text), "-"), "-")
	if text == "" {
		return "x"
	}
	return strings.TrimRight(text[:min(len(text), maxStem)], "-")
}

// dnsSyncName returns the team's name if that is plain enough, and otherwise its stem, a dot and a hash.
// No plain name has a dot, so the two forms never meet.
func dnsSyncName(team string) string {
	if stem(team) == team {
		return team
	}
	sum := sha256.Sum256([]byte(team))
	return fmt.Sprintf("%s.%x", stem(team), sum[:5])
}
