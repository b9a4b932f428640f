package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/zones/codeowners"
)

func TestTheStarterRequiresReviews(t *testing.T) {
	for _, dialect := range []codeowners.Dialect{codeowners.GitHub, codeowners.Gitea} {
		files, _, err := starterFilesFor(dialect, "zones")
		if err != nil {
			t.Fatal(err)
		}
		text := strings.NewReplacer("#git:", "git:", "#forge:", "forge:").Replace(files["zonegate.yaml"])
		path := filepath.Join(t.TempDir(), "zonegate.yaml")
		putFile(t, path, text)
		if forge := value(config.Load(path))(t).Forge; !forge.RequireReview || forge.CodeOwners != dialect {
			t.Errorf("the forge is not as asked, with requireReview, in:\n%s", text)
		}

		putFile(t, path, strings.Replace(text, "branch: main", "requireMergedPR: false", 1))
		if _, err := config.Load(path); err == nil || !strings.Contains(err.Error(), "forge.requireReview cannot hold") {
			t.Errorf("with every push applied: got %v", err)
		}
	}
}
