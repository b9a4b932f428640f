package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/gitsync/github"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/render/wanip/wantest"
)

//go:embed starter/demo-cluster.yaml
var demoCluster string

const demoConfig = `owner: demo
git: {url: %q, interval: 100ms}
forge: {type: github, repository: acme/dns, apiURL: %q, token: {file: %q}}
providers: {local: {type: zonefile, dir: %q}}
wan: {detectors: [%q, %q], interval: 100ms}
stateDir: %q
listen: {status: ""}
log: {level: error}
`

// stage is the world that the demo plays in. All of it is in one folder or on loopback ports.
type stage struct {
	// app is configured for the stage, and for nothing of the user's.
	app       *app
	github    *githubtest.Server
	detectors []*wantest.Server
}

// set builds the stage in dir. The caller closes it, also after an error.
func (s *stage) set(dir string, wanIP netip.Addr, log io.Writer) error {
	repo, err := gittest.Init(filepath.Join(dir, "dns.git"), "main")
	if err != nil {
		return err
	}
	if _, err := repo.Commit("main", "", "Start", map[string]string{"README.md": "Our DNS.\n"}); err != nil {
		return err
	}
	s.github = githubtest.NewServer(repo, githubtest.Options{})
	for _, start := range []func(netip.Addr) (*wantest.Server, error){wantest.NewHTTP, wantest.NewSTUN} {
		detector, err := start(wanIP)
		if err != nil {
			return err
		}
		s.detectors = append(s.detectors, detector)
	}

	token, manifests := filepath.Join(dir, "token"), filepath.Join(dir, "cluster.yaml")
	for path, text := range map[string]string{token: githubtest.DefaultToken, manifests: demoCluster} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	c, err := config.Parse("demo", fmt.Appendf(nil, demoConfig, repo.Path(), s.github.URL, token,
		filepath.Join(dir, "dns-out"), s.detectors[0].URL, s.detectors[1].URL, filepath.Join(dir, "state")))
	if err != nil {
		return err
	}
	s.app = &app{stderr: log, manifests: manifests, config: c}
	// The same client as configured, without the pauses between writes that GitHub asks for.
	c.Forge.Client, err = github.New(github.Options{
		Repository: "acme/dns", Branch: c.Git.Branch, Owner: c.Owner, APIURL: s.github.URL, Unpaced: true,
		Token: func(context.Context) (string, error) { return githubtest.DefaultToken, nil },
	})
	return err
}

func (s *stage) close() {
	if s.github != nil {
		s.github.Close()
	}
	for _, detector := range s.detectors {
		detector.Close()
	}
}
