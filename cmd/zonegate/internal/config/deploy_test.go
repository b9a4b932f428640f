package config

import (
	"io/fs"
	"os"
	"path"
	"testing"
)

func TestDeployedConfigurationsCanRun(t *testing.T) {
	deploy, found := os.DirFS("../../../../deploy"), 0
	err := fs.WalkDir(deploy, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Base(name) != "zonegate.yaml" {
			return err
		}
		found++
		data, err := fs.ReadFile(deploy, name)
		if err != nil {
			return err
		}
		c := mustParse(t, string(data))
		if err := c.CheckRun(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		onOneMachine := path.Dir(name) == "systemd" || path.Dir(name) == "compose"
		if c.Cluster == nil && !onOneMachine {
			t.Errorf("%s has no cluster section, so every replica would lead", name)
		}
		if dir, err := c.StateDir(); dir != "/var/lib/zonegate" {
			t.Errorf("%s: stateDir %q is not the pod's writable volume (%v)", name, dir, err)
		}
		return nil
	})
	if err != nil || found < 3 {
		t.Errorf("found %d configurations, want the base's and both overlays': %v", found, err)
	}
}
