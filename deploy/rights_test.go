package deploy_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
)

// right is one row of kubectl's list of what an account may do.
type right struct {
	resource     string
	names, verbs []string
}

func rightsOf(kube *kubetest.Cluster, namespace, account string) (rights []right) {
	list := kube.Kubectl("auth", "can-i", "--list", "--no-headers", "--namespace="+namespace, "--as=system:serviceaccount:"+namespace+":"+account)
	for line := range strings.Lines(list) {
		columns := strings.Split(strings.ReplaceAll(line, "]", ""), "[") // resource, URLs, names, verbs
		rights = append(rights, right{resource: strings.TrimSpace(columns[0]), names: strings.Fields(columns[2]), verbs: strings.Fields(columns[3])})
	}
	return rights
}

func TestBothRolesCoverEveryKind(t *testing.T) {
	kube := kubetest.Start(t)
	kube.Kubectl("apply", "--kustomize=base")
	kube.Kubectl("apply", "--kustomize=remote")
	for namespace, account := range map[string]string{"zonegate": "zonegate", "zonegate-remote": "zonegate-reader"} {
		rights := rightsOf(kube, namespace, account)
		need := func(verb, resource, name string) {
			allowed := slices.ContainsFunc(rights, func(r right) bool {
				return r.resource == resource && slices.Contains(r.verbs, verb) && (len(r.names) == 0 || slices.Contains(r.names, name))
			})
			if !allowed {
				t.Errorf("%s may not %s %s %s", account, verb, resource, name)
			}
		}
		for _, kind := range zones.Kinds() {
			info := kind.Info()
			for _, group := range info.Groups {
				resource := strings.TrimSuffix(info.Resource+"."+group, ".")
				need("list", resource, "")
				need("watch", resource, "")
				if info.Project != "" {
					need("get", "customresourcedefinitions.apiextensions.k8s.io", resource)
				}
			}
		}
	}
}

func TestTheRemoteRoleOnlyReads(t *testing.T) {
	kube := kubetest.Start(t)
	kube.Kubectl("apply", "--kustomize=remote")
	kube.Kubectl("create", "serviceaccount", "nobody", "--namespace=zonegate-remote")
	everyones := rightsOf(kube, "zonegate-remote", "nobody")
	for _, r := range rightsOf(kube, "zonegate-remote", "zonegate-reader") {
		if slices.ContainsFunc(everyones, func(e right) bool { return e.resource == r.resource && slices.Equal(e.verbs, r.verbs) }) {
			continue
		}
		writes := slices.ContainsFunc(r.verbs, func(verb string) bool { return !slices.Contains([]string{"get", "list", "watch"}, verb) })
		if writes || strings.HasPrefix(r.resource, "secrets") || strings.Contains(r.resource, "*") {
			t.Errorf("it may %v %s", r.verbs, r.resource)
		}
	}

	kube.InstallCRDs()
	config, err := cluster.Connect(kube.KubeconfigFor("zonegate-remote", "zonegate-reader"))
	check(t, err)
	watcher, err := cluster.NewWatcher(config, nil)
	check(t, err)
	defer watcher.Close()
	watcher.Watch(zones.Kinds())
	watcher.Wait(context.Background())
	snapshot := watcher.Snapshot()
	for _, kind := range zones.Kinds() {
		if listing, watched := snapshot[kind]; listing.Err != nil || !watched && !kind.IsHelper() {
			t.Errorf("it cannot watch %s: %v", kind, listing.Err)
		}
	}
}
