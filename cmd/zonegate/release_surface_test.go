package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/metrics"
)

// What scripts and dashboards rely on may grow, but nothing that was released may go or be renamed.

// freeJSONFields hold prose, a time or a host name. They must keep their type, but not their value.
var freeJSONFields = []string{"message", "reasons", "notes", "time", "leader"}

func parseJSON(t *testing.T, text string) (document any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return document
}

// lostFromJSON lists what want has and got lacks. An object may gain fields, and a list may gain
// elements or change its order.
func lostFromJSON(path string, want, got any) (lost []string) {
	if reflect.TypeOf(want) != reflect.TypeOf(got) {
		return []string{fmt.Sprintf("%s is %v, want %v", path, got, want)}
	}
	if slices.ContainsFunc(freeJSONFields, func(field string) bool { return strings.HasSuffix(path, "."+field) }) {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		for _, field := range slices.Sorted(maps.Keys(want)) {
			lost = append(lost, lostFromJSON(path+"."+field, want[field], got.(map[string]any)[field])...)
		}
	case []any:
		for i, element := range want {
			lost = append(lost, lostFromClosest(fmt.Sprintf("%s[%d]", path, i), element, got.([]any))...)
		}
	default:
		if want != got {
			lost = []string{fmt.Sprintf("%s is %v, want %v", path, got, want)}
		}
	}
	return lost
}

// lostFromClosest compares want with the element of the list that is most like it.
func lostFromClosest(path string, want any, list []any) []string {
	if len(list) == 0 {
		return []string{fmt.Sprintf("%s is missing, want %v", path, want)}
	}
	var comparisons [][]string
	for _, element := range list {
		comparisons = append(comparisons, lostFromJSON(path, want, element))
	}
	return slices.MinFunc(comparisons, func(a, b []string) int { return len(a) - len(b) })
}

func TestOnlyAdditionsToJSONPass(t *testing.T) {
	want := parseJSON(t, `{"list": [{"held": false, "message": "old"}], "none": []}`)
	for got, passes := range map[string]bool{
		`{"list": [{}, {"held": false, "message": "new", "more": 1}], "none": [1], "more": 1}`: true,
		`{"list": [{"onHold": false, "message": "old"}], "none": []}`:                          false,
		`{"list": [{"held": true, "message": "old"}], "none": []}`:                             false,
		`{"list": [{"held": false}], "none": []}`:                                              false,
		`{"list": [{"held": false, "message": "old"}], "none": null}`:                          false,
		`{"list": [], "none": []}`:                                                             false,
	} {
		if lost := lostFromJSON("", want, parseJSON(t, got)); (len(lost) == 0) != passes {
			t.Errorf("%s: lost %q", got, lost)
		}
	}
}

func TestReleasedJSONOutputIsStillGiven(t *testing.T) {
	for fixture, c := range map[string]struct {
		args []string
		exit int
	}{
		"validate.json": {args: []string{"validate"}, exit: 1},
		"plan.json":     {args: []string{"plan"}, exit: 1},
		"apply.json":    {args: []string{"apply", "--yes"}, exit: 1},
		"explain.json":  {args: []string{"explain", "*.apps.example.com"}, exit: 0},
	} {
		t.Run(fixture, func(t *testing.T) {
			editedWorkingTree(t)
			stdout, _ := cli(t, c.exit, "", append(withSources(c.args...), "--output", "json")...)
			for _, lost := range lostFromJSON("", parseJSON(t, released(t, fixture)), parseJSON(t, stdout)) {
				t.Error(lost)
			}
		})
	}
}

func TestReleasedStatusJSONIsStillGiven(t *testing.T) {
	in := upgradedInstallation(t)
	url := in.start()
	want := parseJSON(t, in.withOurCommit(released(t, "raw.json")))
	in.eventually(func() []string { return lostFromJSON("/raw", want, parseJSON(t, httpText(t, url+"/raw"))) })
}

// With --help a command parses its flags and does nothing, so a flag that is hidden but still works passes.
func TestReleasedCommandsAndFlagsAreStillTaken(t *testing.T) {
	samples := strings.NewReplacer("=FORMAT", "=json", "=IP", "=192.0.2.1", "=SOURCE", "=bind", "=TTL", "=300", "=ZONE", "=example.com")
	for _, line := range strings.Split(strings.TrimSpace(released(t, "flags.txt")), "\n") {
		command, flag, _ := strings.Cut(line, " ")
		t.Run(line, func(t *testing.T) {
			cli(t, 0, "", append([]string{command, "--help"}, strings.Fields(samples.Replace(flag))...)...)
		})
	}
	cli(t, 0, "", "--version")
}

var (
	metricType  = regexp.MustCompile(`(?m)^# TYPE (zonegate_\w+) (\w+)\n\w+(\{.*\})?`)
	metricLabel = regexp.MustCompile(`(\w+)="`)
)

// lostMetrics lists the lines of the fixture, each a name, a type and labels, that the scrape does not bear out.
func lostMetrics(fixture, scrape string) (lost []string) {
	labels := map[string][]string{}
	for _, match := range metricType.FindAllStringSubmatch(scrape, -1) {
		names := []string{}
		for _, label := range metricLabel.FindAllStringSubmatch(match[3], -1) {
			names = append(names, label[1])
		}
		labels[match[1]+" "+match[2]] = names
	}
	for _, line := range strings.Split(strings.TrimSpace(fixture), "\n") {
		words := strings.Fields(line)
		got, found := labels[words[0]+" "+words[1]]
		if !found || slices.ContainsFunc(words[2:], func(label string) bool { return !slices.Contains(got, label) }) {
			lost = append(lost, line)
		}
	}
	return lost
}

func TestReleasedMetricsAreStillGiven(t *testing.T) {
	// A metric shows only once it is set. These need drift, a failing detector or an election, so they are set by hand.
	rare := metrics.New()
	rare.Applied("com", []reconcile.Change{{Outcome: reconcile.Applied, Drift: true}}, time.Second)
	rare.WANFailed("ipv4")
	rare.WANCacheRead("ipv4", "miss", time.Time{})
	server := httptest.NewServer(rare.Handler())
	defer server.Close()
	rareOnly := regexp.MustCompile(`(?m)^(# TYPE )?zonegate_(drift_repairs|wan_ip_failures|wan_ip_cache)_.*\n`)
	rareScrape := strings.Join(rareOnly.FindAllString(httpText(t, server.URL), -1), "")

	in := upgradedInstallation(t)
	value(in.github.OpenPull("Change DNS", releasedInput(t, "edited")))(t)
	url := in.start()
	in.eventually(func() []string {
		return lostMetrics(released(t, "metrics.txt"), httpText(t, url+"/metrics")+rareScrape)
	})
}
