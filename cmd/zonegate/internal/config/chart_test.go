package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

const chartDir = "../../../../deploy/chart"

var updateChart = flag.Bool("update", false, "rewrite the configuration's part of the chart's values.schema.json")

// Helm reads one file for the whole schema, so the configuration's schema is copied into it, on one line.
func TestChartSchemaHasTheConfigurations(t *testing.T) {
	schema := Schema()
	delete(schema, "$schema")
	// The chart's own checks ask for the required keys, and do so together with the image.
	delete(schema, "required")
	want, err := json.Marshal(schema)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(chartDir, "values.schema.json")
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`(?m)^    "configuration": (.+)$`).FindSubmatchIndex(file)
	if match == nil {
		t.Fatalf("%s has no definition called configuration", path)
	}
	start, end := match[2], match[3]
	if *updateChart {
		if err := os.WriteFile(path, slices.Concat(file[:start], want, file[end:]), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(file[start:end], want) {
		t.Error("the chart's schema is out of date; run: go test ./cmd/zonegate/internal/config -run ChartSchema -update")
	}
}

func TestChartsConfigurationsCanRun(t *testing.T) {
	examples, _ := filepath.Glob(filepath.Join(chartDir, "ci/*-values.yaml"))
	if len(examples) == 0 {
		t.Fatal("the chart has no example values")
	}
	for _, example := range examples {
		t.Run(filepath.Base(example), func(t *testing.T) {
			out, err := kubetest.OfflineHelm(t, "template", chartDir, "--values", example, "--show-only=templates/config.yaml")
			if err != nil {
				t.Fatal(err)
			}
			var configMap struct{ Data map[string]string }
			if err := yaml.Unmarshal([]byte(out), &configMap); err != nil {
				t.Fatal(err)
			}
			c := mustParse(t, configMap.Data["zonegate.yaml"])
			if err := c.CheckRun(); err != nil {
				t.Fatal(err)
			}
			if c.Cluster == nil || !c.Cluster.LeaderElection || c.Cluster.Kubeconfig != "" {
				t.Errorf("the replicas would not elect a leader with the pod's service account: %+v", c.Cluster)
			}
			if dir, err := c.StateDir(); dir != "/var/lib/zonegate" {
				t.Errorf("stateDir %q is not the pod's writable volume (%v)", dir, err)
			}
		})
	}
}
