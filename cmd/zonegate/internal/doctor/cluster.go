package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/zones"
)

func (e *exam) checkCluster(ctx context.Context, name zones.ClusterName) []Line {
	home := e.Config.Cluster
	about, key, kubeconfig := Topic{Check: Cluster, Subject: name.String()}, "clusters."+name.String()+".kubeconfig", e.Config.Remote[name]
	switch {
	case e.HasManifests:
		return []Line{about.skipped("--manifests takes the place of the cluster")}
	case name == zones.Home && home == nil:
		if kinds := slices.DeleteFunc(e.kindsIn(name), zones.Kind.IsHelper); len(kinds) > 0 {
			return []Line{about.line(e.unsourced(), "the zone files read %s objects, but the configuration has no cluster section", some(kinds)).
				fix("Add cluster: {} in a pod, or cluster: {kubeconfig: PATH} elsewhere. Until then, those records are pending.")}
		}
		return nil
	case name == zones.Home:
		key, kubeconfig = "cluster.kubeconfig", home.Kubeconfig
	}

	unreached := Topic{Check: Rights, Subject: about.Subject}.skipped("it needs access to the cluster")
	access, err := cluster.Connect(kubeconfig)
	var api apiServer
	if err == nil {
		api, err = newAPIServer(access)
	}
	if err != nil {
		return []Line{about.failed("%v", err).fix("Set %s to a kubeconfig file with a current context. In a pod, leave cluster.kubeconfig empty.", key), unreached}
	}
	account, err := within(ctx, e.Timeout, api.account)
	if err != nil {
		return []Line{about.failed("%v", err).fix("%s", clusterFix(err, key)), unreached}
	}

	lines := []Line{about.ok("reached the API server as %s", account)}
	kinds := e.kindsIn(name)
	requirements := kindRequirements(kinds)
	if e.files().estate == nil {
		lines = append(lines, Topic{Check: Rights, Subject: about.Subject}.skipped("the kinds of objects to read are not known without a usable policy"))
	}
	if name == zones.Home && home.LeaderElection {
		requirements = append(requirements, leaderRequirements(home.Namespace, e.Config.WAN != nil, len(kinds) > 0)...)
		// Few accounts may read a Namespace, so only a clear "not found" counts.
		if _, err := within(ctx, e.Timeout, api.namespace(home.Namespace)); apierrors.IsNotFound(err) {
			lines = append(lines, about.failed("the namespace %s does not exist", home.Namespace).fix("Create it, or set cluster.namespace."))
		}
	}
	return append(lines, concurrently(requirements, func(r requirement) Line {
		about := Topic{Check: Rights, Subject: name.String() + "/" + r.subject}
		lack, err := within(ctx, e.Timeout, func(ctx context.Context) (shortfall, error) { return api.review(ctx, r) })
		if err != nil {
			return about.failed("%v", err).fix("%s", clusterFix(err, key))
		}
		line := rightsLine(about, r, lack, account)
		if name == zones.Home && r.kind != "" && len(lack.denied) > 0 {
			line.Fix += " With the Helm chart, add " + string(r.kind) + " to rbac.kinds."
		}
		return line
	})...)
}

// kindsIn lists the kinds that the zone files read in a cluster.
func (e *exam) kindsIn(name zones.ClusterName) []zones.Kind {
	needs := e.files().needs
	if name == zones.Home {
		return slices.Clone(needs.HomeKinds(e.Config.Clusters().HomeName))
	}
	return slices.Clone(needs.Named[name])
}

func clusterFix(err error, key string) string {
	switch {
	case errors.Is(err, errTimeout):
		return timeoutFix("the API server")
	case apierrors.IsUnauthorized(err):
		return "The API server refused the credential. Renew the one in " + key + ", or the pod's service account."
	}
	return "Check the server's address and certificate in " + key + ", and that this machine can reach it."
}

func rightsLine(about Topic, r requirement, lack shortfall, account string) Line {
	var line Line
	switch {
	case lack.unserved:
		line = about.failed("the cluster does not serve %s", r.served[0].GroupResource()).fix("%s", r.install)
	case len(lack.denied) == 0:
		return about.ok("may %s", r.purpose)
	default:
		var denied []string
		for _, right := range lack.denied {
			denied = append(denied, right.String())
		}
		role := "a ClusterRole"
		if namespace := lack.denied[0].namespace; namespace != "" {
			role = "a Role in " + namespace
		}
		line = about.failed("may not %s", strings.Join(denied, ", nor ")).fix("Allow that in %s that is bound to %s.", role, account)
	}
	if r.loss != "" {
		line.Status, line.Detail = Warning, line.Detail+", so "+r.loss
	}
	return line
}
