package zones_test

import (
	"testing"

	"github.com/zonegate/zonegate/zones"
)

func TestNamespacesByCluster(t *testing.T) {
	clusters := zones.Clusters{HomeName: "eu", Remote: []zones.ClusterName{"london"}}
	for entry, want := range map[string][3]bool{
		"web":        {true, true, false},
		"*":          {true, true, false},
		"local:w*":   {true, true, false},
		"eu:web":     {true, true, false},
		"e*:web":     {true, true, false},
		"lo*:web":    {false, false, true},
		"*:web":      {true, true, true},
		"london:w*x": {false, false, false},
	} {
		member := zones.Member{Namespaces: []string{entry}}
		var got [3]bool
		for i, cluster := range []zones.ClusterName{zones.Home, "eu", "london"} {
			got[i] = member.ReadsIn(clusters, cluster, "web")
		}
		if got != want {
			t.Errorf("%s reads web at home, in eu and in london: %v, want %v", entry, got, want)
		}
	}
}
