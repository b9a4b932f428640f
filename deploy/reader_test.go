package deploy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

func TestTheTeamsRoleReadsTheStatusAndNothingElse(t *testing.T) {
	kube := kubetest.Start(t)
	kube.Kubectl("apply", "--kustomize=base")
	kube.Kubectl("wait", "--for=condition=Established", "crd/dnssyncs.zonegate.io")
	kube.Kubectl("apply", "--filename=examples/team-reader-role.yaml")
	kube.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: zonegate-status, namespace: zonegate}, data: {status: all is well}}")
	as := func(group string, args ...string) string {
		return kube.Kubectl(append(args, "--namespace=zonegate", "--as=dana", "--as-group="+group)...)
	}
	rights := func(group string) (rows []string) {
		for line := range strings.Lines(as(group, "auth", "can-i", "--list", "--no-headers")) {
			rows = append(rows, strings.Join(strings.Fields(line), " "))
		}
		return rows
	}
	everyones := rights("strangers")
	granted := slices.DeleteFunc(rights("team-a"), func(row string) bool { return slices.Contains(everyones, row) })
	slices.Sort(granted)
	want := []string{
		"configmaps [] [zonegate-status] [get list watch]", "dnssyncs.zonegate.io [] [] [get list watch]",
		"events [] [] [get list watch]", "events.events.k8s.io [] [] [get list watch]",
	}
	if !slices.Equal(granted, want) {
		t.Errorf("a team may %q", granted)
	}
	as("team-a", "get", "dnssyncs,events")
	if text := as("team-a", "describe", "configmap/zonegate-status"); !strings.Contains(text, "all is well") {
		t.Errorf("the status is %q", text)
	}
}
