package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func alerts(t *testing.T) []string {
	t.Helper()
	return matches(`- alert: (\w+)`, read(t, "monitoring/alerts.yaml"))
}

// definedMetrics reads the source, because a registry shows no metric that has not yet been set.
func definedMetrics(t *testing.T) (names []string) {
	t.Helper()
	files, err := filepath.Glob("../report/metrics/*.go")
	check(t, err)
	for _, file := range files {
		source := read(t, file)
		for _, name := range matches(`\.(?:counter|gauge|histogram)\("(\w+)"`, source) {
			names = append(names, "zonegate_"+name)
		}
		for _, name := range matches(`\.calls\("(\w+)"`, source) {
			names = append(names, "zonegate_"+name+"_request_duration_seconds", "zonegate_"+name+"_request_errors_total")
		}
	}
	return names
}

func TestRulesDashboardAndManualNameRealMetrics(t *testing.T) {
	defined := definedMetrics(t)
	for _, file := range []string{"monitoring/alerts.yaml", "monitoring/dashboard.json", "../docs/operating.md"} {
		names := matches(`\b(zonegate_\w+)`, read(t, file))
		if len(names) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, name := range names {
			if !slices.Contains(defined, strings.TrimSuffix(name, "_bucket")) {
				t.Errorf("%s names %s, which is not defined", file, name)
			}
		}
	}
}

func TestManualCoversEachAlertAndMetric(t *testing.T) {
	manual := read(t, "../docs/operating.md")
	for _, name := range append(alerts(t), definedMetrics(t)...) {
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("operating.md does not describe %s", name)
		}
	}
}

func TestDashboardShowsEachMetric(t *testing.T) {
	shown := matches(`\b(zonegate_\w+?)(?:_bucket)?\{`, read(t, "monitoring/dashboard.json"))
	for _, name := range definedMetrics(t) {
		if !slices.Contains(shown, name) {
			t.Errorf("no panel shows %s", name)
		}
	}
}

func writeYAML(t *testing.T, path string, value any) string {
	t.Helper()
	data, err := yaml.Marshal(value)
	check(t, err)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestDashboardQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal([]byte(read(t, "monitoring/dashboard.json")), &dashboard))
	var rules []map[string]string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			expr := strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")
			rules = append(rules, map[string]string{"record": fmt.Sprint("query", len(rules)), "expr": expr})
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	file := map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}}
	run(t, "promtool", "check", "rules", writeYAML(t, filepath.Join(t.TempDir(), "rules.yaml"), file))
}

func TestAlerts(t *testing.T) {
	var rule struct{ Spec yaml.Node }
	check(t, yaml.Unmarshal([]byte(read(t, "monitoring/alerts.yaml")), &rule))
	dir := t.TempDir()
	run(t, "promtool", "check", "rules", "--lint-fatal", writeYAML(t, filepath.Join(dir, "rules.yaml"), &rule.Spec))

	var cases []struct {
		Alert, When   string
		Series        map[string]string
		Quiet, Firing []string
	}
	check(t, yaml.Unmarshal([]byte(read(t, "testdata/alerts.yaml")), &cases))
	var tests []any
	quiet, firing := map[string]int{}, map[string]int{}
	for _, c := range cases {
		quiet[c.Alert] += len(c.Quiet)
		firing[c.Alert] += len(c.Firing)
		var series, checks []any
		for name, values := range c.Series {
			series = append(series, map[string]string{"series": name, "values": values})
		}
		for count, times := range [][]string{c.Quiet, c.Firing} {
			for _, at := range times {
				checks = append(checks, map[string]any{
					"expr":        fmt.Sprintf(`count(ALERTS{alertname=%q, alertstate="firing"}) or vector(0)`, c.Alert),
					"eval_time":   at,
					"exp_samples": []any{map[string]any{"labels": "{}", "value": count}},
				})
			}
		}
		tests = append(tests, map[string]any{"name": c.When, "interval": "1m", "input_series": series, "promql_expr_test": checks})
	}
	for _, alert := range alerts(t) {
		if quiet[alert] == 0 || firing[alert] == 0 {
			t.Errorf("%s is not tested both quiet and firing", alert)
		}
	}
	file := map[string]any{"rule_files": []string{"rules.yaml"}, "evaluation_interval": "1m", "tests": tests}
	run(t, "promtool", "test", "rules", writeYAML(t, filepath.Join(dir, "tests.yaml"), file))
}
