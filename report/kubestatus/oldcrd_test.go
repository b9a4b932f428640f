package kubestatus

import (
	"os"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
)

// releasedCRD is the CRD as the first release shipped it. Helm never upgrades a CRD, so clusters keep it. Never edit the file.
const releasedCRD = "testdata/release-1/dnssync-crd.yaml"

func TestTheReleasedCRDKeepsWorking(t *testing.T) {
	released, err := os.ReadFile(releasedCRD)
	if err != nil {
		t.Fatal(err)
	}
	// A field that the CRD calls something else is pruned, as one that a later version adds will be.
	for name, renamed := range map[string][]string{
		"as released":                nil,
		"pruning plain fields":       {"  approveIn:", "  x1:", "  reasons:", "  x2:", "  records:", "  x3:"},
		"pruning the conditions":     {"  conditions:", "  x1:"},
		"pruning a condition's time": {", lastTransitionTime]", "]", "  lastTransitionTime:", "  x1:"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, report.Team{
				Name: "a", Health: reconcile.Pending, Strategy: zones.DryRun, Records: 3, Held: 1,
				PlanID: "3f9a1c07d2b4", ApproveIn: "zones/a.yaml", Reasons: []string{"1 change is held"},
			})
			s.Kubectl("delete", "crd", "dnssyncs.zonegate.io", "--ignore-not-found")
			s.Apply(strings.NewReplacer(renamed...).Replace(string(released)))
			s.Kubectl("wait", "--for=condition=Established", "crd/dnssyncs.zonegate.io")
			stop := s.lead()
			s.shows("get dnssyncs", "a Pending DryRun", "3f9a1c07d2b4")
			s.staysIdle()
			if got := s.logged("CRD is outdated"); got > 1 || got == 0 && renamed != nil {
				t.Errorf("logged the outdated CRD %d times", got)
			}

			s.change(func(status *report.Status) { status.Commit, status.Teams[0] = commitB, ready("a") })
			s.shows("get dnssyncs", "a Ready FullSync", "bbbbbbb")
			s.staysIdle()

			// A new leader does not know what was pruned, and must come to rest too.
			stop()
			s.lead()
			s.staysIdle()
		})
	}
}
