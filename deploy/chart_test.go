package deploy_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
)

const (
	minimalValues  = "--values=chart/ci/minimal-values.yaml"
	platformValues = "--values=chart/ci/platform-values.yaml"
	sidecarValues  = "--values=chart/ci/webhook-provider-values.yaml"
)

// manifests holds objects by "Kind/name".
type manifests map[string]*unstructured.Unstructured

func parseManifests(t *testing.T, text string) manifests {
	t.Helper()
	objects := manifests{}
	decoder := kubeyaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		check(t, err)
		if object.Object != nil {
			objects[object.GetKind()+"/"+object.GetName()] = object
		}
	}
}

// typed returns one of the objects as its Go type. A field that the type lacks is an error.
func typed[T any](t *testing.T, objects manifests, key string) (object T) {
	t.Helper()
	if objects[key] == nil {
		t.Fatalf("there is no %s among %v", key, slices.Sorted(maps.Keys(objects)))
	}
	check(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects[key].Object, &object, true))
	return object
}

func podOf(t *testing.T, objects manifests) corev1.PodTemplateSpec {
	t.Helper()
	return typed[appsv1.Deployment](t, objects, "Deployment/zonegate").Spec.Template
}

// valuesFlag returns the flag that gives helm these values.
func valuesFlag(t *testing.T, values string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "values.yaml")
	check(t, os.WriteFile(path, []byte(values), 0o600))
	return "--values=" + path
}

func tryRender(t *testing.T, flags ...string) (string, error) {
	t.Helper()
	return kubetest.OfflineHelm(t, append([]string{"template", "zonegate", "chart", "--namespace=zonegate"}, flags...)...)
}

func render(t *testing.T, flags ...string) manifests {
	t.Helper()
	out, err := tryRender(t, flags...)
	check(t, err)
	return parseManifests(t, out)
}

func exampleValues(t *testing.T) []string {
	t.Helper()
	files, _ := filepath.Glob("chart/ci/*-values.yaml")
	if len(files) == 0 {
		t.Fatal("the chart has no example values")
	}
	return files
}

// grants lists what a role allows, sorted, as "verb resource.group" or "verb resource.group/name".
func grants(rules []rbacv1.PolicyRule) (rows []string) {
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					for _, name := range names {
						rows = append(rows, strings.TrimRight(fmt.Sprintf("%s %s.%s/%s", verb, resource, group, name), "./"))
					}
				}
			}
		}
	}
	slices.Sort(rows)
	return rows
}

func TestChartExamplesPassLintAndShipNoSecret(t *testing.T) {
	for _, example := range exampleValues(t) {
		_, err := kubetest.OfflineHelm(t, "lint", "--strict", "chart", "--values", example)
		check(t, err)
		for key := range render(t, "--values", example) {
			// The controller writes all but the Secret, and Helm would fight it over them.
			if regexp.MustCompile(`^(Secret/|Lease/|DNSSync/|ConfigMap/zonegate-(state|status|wake|wan-ip))`).MatchString(key) {
				t.Errorf("%s makes the %s", example, key)
			}
		}
	}
}

func TestChartSaysAllThatIsRequired(t *testing.T) {
	_, err := tryRender(t)
	for _, want := range []string{"image.repository is required: build an image", "image.tag or", "config.owner is", "config.git is", "config.providers is"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with no values, helm does not say %q: %v", want, err)
		}
	}
}

func TestChartRefusesMistakes(t *testing.T) {
	for values, want := range map[string]string{
		`replicas: 1`:                                                 "'replicas'",
		`image: {repository: "zonegate:v1"}`:                          "/image/repository",
		`image: {tag: 1.10}`:                                          "/image/tag",
		`config: {git: {brunch: main}}`:                               "'brunch'",
		`config: {forge: null}`:                                       "forge",
		`config: {providers: {gandi: {token: hush}}}`:                 "/config/providers/gandi/token",
		`config: {git: {url: "https://hush@example.com/dns.git"}}`:    "holds a credential",
		`config: {git: {url: "ssh://me:hush@example.com/dns.git"}}`:   "holds a credential",
		`credentials: {token: hush}`:                                  "'token'",
		`config: {stateDir: /data}`:                                   "remove config.stateDir",
		`config: {cluster: {kubeconfig: /home/me/config}}`:            "remove config.cluster.kubeconfig",
		`config: {cluster: {namespace: other}}`:                       "remove config.cluster.namespace",
		`config: {cluster: {leaderElection: false}}`:                  "only one may write",
		`config: {cluster: {leaderElection: "off"}}`:                  "only one may write",
		`config: {clusters: {us: {kubeconfig: /us}}}`:                 "move config.clusters",
		`config: {listen: {status: "127.0.0.1:8080"}}`:                "a port alone",
		`config: {listen: {status: ":99999"}}`:                        "a port alone",
		`config: {listen: {status: ""}}`:                              "a port alone",
		`config: {listen: {status: ":8081"}}`:                         "different ports",
		`remoteClusters: {local: {existingSecret: a}}`:                "a name of the home cluster",
		`remoteClusters: {us: {existingSecret: a, kubeconfig: hush}}`: "'kubeconfig'",
		`rbac: {kinds: [ingress]}`:                                    `unknown kind "ingress": use Challenge, `,
		`sidecars: {a: {image: a, ports: [{containerPort: 8080}]}}`:   "sidecars.a uses port 8080",
		`sidecars: {a: {image: a, ports: [{name: webhook}]}}`:         `a port called "webhook"`,
		`sidecars: {zonegate: {image: a}}`:                            "Zonegate's own container",
		`sidecars: {a: {image: a, environment: []}}`:                  "'environment'",
		`status: {ingress: {enabled: true, host: a.example.com}}`:     "set config.statusToken",
		`webhook: {ingress: {enabled: true}}`:                         "webhook.ingress.host is required",
		`webhook: {service: {type: LoadBalancer}}`:                    "set config.forge.webhookSecret",
		`webhook: {service: {nodePort: 30081}}`:                       "needs the type NodePort",
		`webhook: {service: {loadBalancerSourceRanges: ["::/0"]}}`:    "needs the type LoadBalancer",
	} {
		_, err := tryRender(t, minimalValues, valuesFlag(t, values))
		if said := fmt.Sprint(err); !strings.Contains(said, want) || strings.Contains(said, "hush") {
			t.Errorf("%s: want %q and no credential, got %v", values, want, err)
		}
	}
	render(t, minimalValues, valuesFlag(t, `config: {git: {url: "ssh://git@example.com:2222/dns.git"}}`))
}

func TestChartSchemaClosesEachSectionOfTheValues(t *testing.T) {
	var defaults map[string]any
	check(t, kubeyaml.Unmarshal([]byte(read(t, "chart/values.yaml")), &defaults))
	// Kubernetes defines the keys of these, or they are names that the user chooses.
	open := []string{
		"annotations", "labels", "podLabels", "podAnnotations", "nodeSelector", "affinity",
		"podSecurityContext", "securityContext", "requests", "limits", "sidecars", "remoteClusters",
	}
	var paths []string
	var spoil func(path string, section map[string]any)
	spoil = func(path string, section map[string]any) {
		for key, value := range section {
			if inner, isSection := value.(map[string]any); isSection && !slices.Contains(open, key) {
				spoil(path+"/"+key, inner)
			}
		}
		section["misspelt"] = true
		paths = append(paths, path)
	}
	spoil("", defaults)
	_, err := tryRender(t, "--values="+writeYAML(t, filepath.Join(t.TempDir(), "values.yaml"), defaults))
	for _, path := range paths {
		if !strings.Contains(fmt.Sprint(err), fmt.Sprintf("at '%s': additional properties 'misspelt'", path)) {
			t.Errorf("an unknown key under %q is not refused: %v", path, err)
		}
	}
}

func TestChartGrantsOnlyWhatEachKindNeeds(t *testing.T) {
	for _, chosen := range zones.Kinds() {
		want := []string{"create events", "patch events"}
		for _, kind := range slices.Concat([]zones.Kind{chosen}, chosen.Consults(), chosen.Helpers()) {
			info := kind.Info()
			for _, group := range info.Groups {
				resource := strings.TrimSuffix(info.Resource+"."+group, ".")
				want = append(want, "list "+resource, "watch "+resource)
				if info.Project != "" {
					want = append(want, "get customresourcedefinitions.apiextensions.k8s.io/"+resource)
				}
			}
		}
		slices.Sort(want)
		objects := render(t, minimalValues, fmt.Sprintf("--set=rbac.kinds={%s}", chosen))
		if got := grants(typed[rbacv1.ClusterRole](t, objects, "ClusterRole/zonegate:zonegate").Rules); !slices.Equal(got, want) {
			t.Errorf("chart/files/kinds.yaml gives %s\n%q, want\n%q", chosen, got, want)
		}
	}
}

func TestChartWithNoKinds(t *testing.T) {
	noKinds := valuesFlag(t, "rbac: {kinds: []}")
	objects := render(t, minimalValues, noKinds)
	for key, object := range objects {
		if object.GetNamespace() != "zonegate" {
			t.Errorf("the %s is outside the namespace", key)
		}
	}
	if !slices.Contains(grants(typed[rbacv1.Role](t, objects, "Role/zonegate").Rules), "create events") {
		t.Error("an apply could not be recorded as an Event")
	}

	objects = render(t, "--values=chart/ci/home-lab-values.yaml", noKinds)
	got := grants(typed[rbacv1.ClusterRole](t, objects, "ClusterRole/zonegate:zonegate").Rules)
	if !slices.Equal(got, []string{"list nodes", "watch nodes"}) {
		t.Errorf("for the WAN IP alone it may %q", got)
	}

	for key := range render(t, minimalValues, "--set=rbac.create=false") {
		if strings.Contains(key, "Role") {
			t.Errorf("rbac.create=false makes the %s", key)
		}
	}
}

func TestChartMountsEachRemoteKubeconfigWhereTheConfigurationLooks(t *testing.T) {
	objects := render(t, platformValues, valuesFlag(t, "remoteClusters: {ap: {existingSecret: asia, key: value}}"))
	pod := podOf(t, objects).Spec
	volumes := map[string]corev1.Volume{}
	for _, volume := range pod.Volumes {
		volumes[volume.Name] = volume
	}
	secretKeyAt := map[string]string{}
	for _, mount := range pod.Containers[0].VolumeMounts {
		if projected := volumes[mount.Name].Projected; projected != nil {
			for _, source := range projected.Sources {
				item := source.Secret.Items[0]
				secretKeyAt[mount.MountPath+"/"+item.Path] = source.Secret.Name + "/" + item.Key
			}
		}
	}
	var config struct {
		Clusters map[string]map[string]string `json:"clusters"`
	}
	configMap := typed[corev1.ConfigMap](t, objects, "ConfigMap/"+volumes["config"].ConfigMap.Name)
	check(t, kubeyaml.Unmarshal([]byte(configMap.Data["zonegate.yaml"]), &config))
	for name, want := range map[string]string{"us": "zonegate-cluster-us/kubeconfig", "ap": "asia/value"} {
		if got := secretKeyAt[config.Clusters[name]["kubeconfig"]]; got != want {
			t.Errorf("the cluster %s is read with %q, want %q", name, got, want)
		}
	}
}

func TestChartPassesOnThePodsSettings(t *testing.T) {
	objects := render(t, sidecarValues, valuesFlag(t, `
imagePullSecrets: [{name: login}]
serviceAccount: {annotations: {role: dns}}
podSecurityContext: {runAsUser: null}
stateVolume: {sizeLimit: 2Gi}
env: [{name: HTTPS_PROXY, value: proxy}]
envFrom: [{secretRef: {name: more}}]
extraVolumes: [{name: roots, configMap: {name: roots}}]
extraVolumeMounts: [{name: roots, mountPath: /roots}]
podLabels: {team: dns, app.kubernetes.io/name: other}
podAnnotations: {note: kept}
nodeSelector: {uplink: fibre}
tolerations: [{key: edge, operator: Exists}]
affinity: {nodeAffinity: {}}
priorityClassName: high
`))
	pod := podOf(t, objects)
	spec, container := pod.Spec, pod.Spec.Containers[0]
	account := typed[corev1.ServiceAccount](t, objects, "ServiceAccount/zonegate")
	for value, arrived := range map[string]bool{
		"imagePullSecrets":   len(spec.ImagePullSecrets) == 1,
		"serviceAccount":     account.Annotations["role"] == "dns",
		"podSecurityContext": spec.SecurityContext.RunAsUser == nil,
		"stateVolume":        spec.Volumes[2].EmptyDir.SizeLimit.String() == "2Gi",
		"env":                container.Env[len(container.Env)-1].Value == "proxy",
		"envFrom":            len(container.EnvFrom) == 1,
		"extraVolumes":       spec.Volumes[len(spec.Volumes)-1].Name == "roots",
		"extraVolumeMounts":  container.VolumeMounts[len(container.VolumeMounts)-1].Name == "roots",
		"podLabels":          pod.Labels["team"] == "dns" && pod.Labels["app.kubernetes.io/name"] == "zonegate",
		"podAnnotations":     pod.Annotations["note"] == "kept",
		"nodeSelector":       spec.NodeSelector["uplink"] == "fibre",
		"tolerations":        len(spec.Tolerations) == 1,
		"affinity":           spec.Affinity != nil,
		"priorityClassName":  spec.PriorityClassName == "high",
		"config.listen":      container.Ports[0].ContainerPort == 9090,
	} {
		if !arrived {
			t.Errorf("%s did not reach the pod as given", value)
		}
	}
}

// Null is how a Helm user removes a default.
func TestChartTakesNullForWhatIsOptional(t *testing.T) {
	objects := render(t, platformValues, valuesFlag(t, `
podLabels: null
podAnnotations: null
stateVolume: null
topologySpreadConstraints: null
rbac: {kinds: null}
monitoring: {serviceMonitor: {labels: null}, rules: {labels: null}, dashboard: {labels: null}}
`))
	if pod := podOf(t, objects); pod.Labels["app.kubernetes.io/name"] != "zonegate" || pod.Spec.TopologySpreadConstraints != nil {
		t.Errorf("the pod has the labels %v and the constraints %v", pod.Labels, pod.Spec.TopologySpreadConstraints)
	}
	if labels := typed[corev1.ConfigMap](t, objects, "ConfigMap/zonegate-dashboard").Labels; labels["grafana_dashboard"] != "" {
		t.Errorf("the dashboard kept its default label: %v", labels)
	}
}

func TestChartExposesTheWebhookAsAsked(t *testing.T) {
	objects := render(t, platformValues, valuesFlag(t, "webhook: {service: {type: LoadBalancer, nodePort: 30081, loadBalancerSourceRanges: [192.0.2.0/24]}}"))
	spec := typed[corev1.Service](t, objects, "Service/zonegate-webhook").Spec
	if spec.Type != corev1.ServiceTypeLoadBalancer || spec.Ports[0].NodePort != 30081 || !slices.Equal(spec.LoadBalancerSourceRanges, []string{"192.0.2.0/24"}) {
		t.Errorf("got %+v", spec)
	}
}

func TestAReleasesChartDefaultsToItsImage(t *testing.T) {
	need(t, "helm")
	dir := t.TempDir()
	run(t, "../.ci/chart", "1.2.3", "registry.example.com/acme/zonegate", dir)
	_, config, _ := strings.Cut(read(t, "chart/ci/minimal-values.yaml"), "\nconfig:")
	withoutImage := valuesFlag(t, "config:"+config)
	digest := "sha256:" + strings.Repeat("a", 64)
	for values, want := range map[string]string{
		`{}`:               "registry.example.com/acme/zonegate:v1.2.3",
		`image: {tag: v2}`: "registry.example.com/acme/zonegate:v2",
		`image: {repository: "localhost:5000/z"}`: "localhost:5000/z:v1.2.3",
		`image: {digest: "` + digest + `"}`:       "registry.example.com/acme/zonegate@" + digest,
	} {
		out, err := kubetest.OfflineHelm(t, "template", filepath.Join(dir, "zonegate-1.2.3.tgz"), "--include-crds", withoutImage, valuesFlag(t, values))
		check(t, err)
		objects := parseManifests(t, out)
		if got := podOf(t, objects).Spec.Containers[0].Image; got != want {
			t.Errorf("%s gives %s, want %s", values, got, want)
		}
		if objects["CustomResourceDefinition/dnssyncs.zonegate.io"] == nil {
			t.Error("the package lacks the CRD")
		}
	}
}

// An example that does not name the image is a part of the values, and is laid over the minimal ones.
func TestManualsValuesAreAccepted(t *testing.T) {
	for _, page := range []string{"deploying.md", "scaling.md", "clusters.md"} {
		examples := matches("(?s)```yaml\n# \\S*values.yaml\n(.*?)```", read(t, "../docs/"+page))
		if len(examples) == 0 {
			t.Errorf("%s has no example of values", page)
		}
		for _, example := range examples {
			flags := []string{valuesFlag(t, example)}
			if !strings.HasPrefix(example, "image:") {
				flags = slices.Insert(flags, 0, minimalValues)
			}
			if _, err := tryRender(t, flags...); err != nil {
				t.Errorf("%s:\n%s%v", page, example, err)
			}
		}
	}
}

func TestManualListsEachValue(t *testing.T) {
	manual := read(t, "../docs/deploying.md")
	for _, key := range matches(`(?m)^(\w+):`, read(t, "chart/values.yaml")) {
		if !regexp.MustCompile("`" + key + "[`.]").MatchString(manual) {
			t.Errorf("deploying.md does not describe the value %s", key)
		}
	}
}
