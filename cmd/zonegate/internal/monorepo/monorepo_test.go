package monorepo_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/monorepo"
)

func TestRepositoryHasItsShape(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("ZONEGATE_REQUIRE_SERVERS") != "1" {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	if err := monorepo.Generate(t.Context(), dir, monorepo.Shape{Commits: 40, Files: 250, Zones: map[string]string{"zones/a.yaml": "a\n"}}); err != nil {
		t.Fatal(err)
	}
	if err := monorepo.Push(t.Context(), dir, "Add a team", map[string]string{"zones/b.yaml": "b\n"}); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]int{"rev-list main": 41, "ls-tree -r main": 252, "rev-list main -- zones": 2} {
		output, err := exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).Output()
		if got := strings.Count(string(output), "\n"); err != nil || got != want {
			t.Errorf("git %s: got %d lines and %v, want %d", args, got, err, want)
		}
	}
}
