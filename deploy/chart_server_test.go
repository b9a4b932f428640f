package deploy_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

// monitoringCRD stands in for one of the Prometheus Operator's. It checks no field.
const monitoringCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func restrictedNamespace(kube *kubetest.Cluster, name string) {
	kube.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}", name))
}

// admittedPod returns the pod that the API server would make of a namespace's Deployment. No controller runs to make a real one.
func admittedPod(t *testing.T, kube *kubetest.Cluster, namespace string) corev1.Pod {
	t.Helper()
	spec := kube.Kubectl("get", "deployment/zonegate", "--namespace="+namespace, "--output=jsonpath={.spec.template.spec}")
	manifest := `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": ` + spec + "}"
	out, err := kube.Server.Kubectl(t.Context(), manifest, "create", "--dry-run=server", "--namespace="+namespace, "--output=json", "--filename=-")
	check(t, err)
	var pod corev1.Pod
	check(t, json.Unmarshal([]byte(out), &pod))
	return pod
}

func may(t *testing.T, kube *kubetest.Cluster, namespace, request string) bool {
	t.Helper()
	_, err := kube.Server.Kubectl(t.Context(), "", strings.Fields("auth can-i "+request+" --as=system:serviceaccount:"+namespace+":zonegate")...)
	return err == nil
}

// The server is the test's own, since the CRD must be absent at the start and the Kustomize base is taken over at the end.
func TestHelmOnARealServer(t *testing.T) {
	kube := kubetest.StartOwn(t)
	restrictedNamespace(kube, "first")
	restrictedNamespace(kube, "second")
	kube.Helm("install", "zonegate", "chart", "--namespace=first", minimalValues)
	kube.Kubectl("wait", "--for=condition=Established", "crd/dnssyncs.zonegate.io")
	upgradeFirst := func(flags ...string) {
		t.Helper()
		kube.Helm(append([]string{"upgrade", "zonegate", "chart", "--namespace=first", "--reset-values"}, flags...)...)
	}

	t.Log("Only a change rolls the pods.")
	generation := func() string {
		return kube.Kubectl("get", "deployment/zonegate", "--namespace=first", "--output=jsonpath={.metadata.generation}")
	}
	upgradeFirst(minimalValues)
	if got := generation(); got != "1" {
		t.Errorf("an upgrade with the same values gave generation %s", got)
	}
	upgradeFirst(minimalValues, "--set=config.resync=1m")
	mounted := admittedPod(t, kube, "first").Spec.Volumes[0].ConfigMap.Name
	if config := kube.Kubectl("get", "configmap/"+mounted, "--namespace=first", "--output=yaml"); generation() != "2" || !strings.Contains(config, "resync: 1m") {
		t.Errorf("a new configuration gave generation %s, which mounts:\n%s", generation(), config)
	}

	t.Log("Each example can be upgraded to, and its pod is admitted as restricted.")
	kube.Apply(fmt.Sprintf(monitoringCRD, "ServiceMonitor", "servicemonitors") + "---" + fmt.Sprintf(monitoringCRD, "PrometheusRule", "prometheusrules"))
	kube.Kubectl("wait", "--for=condition=Established", "crd", "--all")
	for _, example := range exampleValues(t) {
		upgradeFirst("--values=" + example)
		admittedPod(t, kube, "first")
	}

	t.Log("A release of the same name in another namespace has its own rights, and leaves the first's alone.")
	kube.Helm("install", "zonegate", "chart", "--namespace=second", sidecarValues, "--set=rbac.kinds={Node}")
	for request, want := range map[string]bool{
		"watch nodes": true, "watch ingresses -A": false, "get secrets -n second": false,
		"update leases/zonegate -n second": true, "update leases/zonegate -n first": false,
	} {
		if got := may(t, kube, "second", request); got != want {
			t.Errorf("the second release may %s: %v", request, got)
		}
	}
	wantSidecarWithoutCredentials(t, admittedPod(t, kube, "second"))
	kube.Helm("uninstall", "zonegate", "--namespace=second")
	if !may(t, kube, "first", "watch ingresses -A") {
		t.Error("the first release lost its rights with the second")
	}
	kube.Kubectl("get", "crd/dnssyncs.zonegate.io")

	t.Log("A second release in one namespace would share the Lease, and is refused.")
	if _, err := kube.TryHelm("install", "other", "chart", "--namespace=first", minimalValues); !strings.Contains(fmt.Sprint(err), "invalid ownership metadata") {
		t.Errorf("got %v", err)
	}

	t.Log("A release takes over from Kustomize, as the manual says, and keeps the state.")
	kube.Kubectl("apply", "--kustomize="+filepath.Join(configured(t), "overlays/production"))
	kube.Kubectl("create", "configmap", "zonegate-state", "--namespace=zonegate")
	kube.Helm("install", "zonegate", "chart", "--namespace=zonegate", platformValues, "--take-ownership", "--server-side=false")
	kube.Kubectl("delete", "clusterrolebinding", "zonegate")
	kube.Kubectl("get", "configmap/zonegate-state", "--namespace=zonegate")
	admittedPod(t, kube, "zonegate")
	if !may(t, kube, "zonegate", "watch ingresses -A") {
		t.Error("the release has no rights of its own")
	}
	// With server-side apply, kubectl would still own these two fields, and Helm could not change them.
	kube.Helm("upgrade", "zonegate", "chart", "--namespace=zonegate", platformValues, "--set=image.tag=v2,replicaCount=3")
	if got := admittedPod(t, kube, "zonegate").Spec.Containers[0].Image; got != "registry.example.com/zonegate:v2" {
		t.Errorf("after an upgrade the image is %s", got)
	}
}

func wantSidecarWithoutCredentials(t *testing.T, pod corev1.Pod) {
	t.Helper()
	holdsCredential := map[string]bool{}
	for _, volume := range pod.Spec.Volumes {
		holdsCredential[volume.Name] = volume.Secret != nil || volume.Projected != nil
	}
	var counts []int
	for _, container := range pod.Spec.Containers {
		mounts := slices.DeleteFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return !holdsCredential[m.Name] })
		counts = append(counts, len(mounts))
	}
	// Zonegate has the Secret and the service account's token.
	if !slices.Equal(counts, []int{2, 0}) {
		t.Errorf("Zonegate and the sidecar mount %v volumes with credentials, want [2 0]", counts)
	}
}
