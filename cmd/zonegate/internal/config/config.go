// Package config reads the operator's configuration and builds the clients that it names. Reading
// it makes no request and opens no credential.
package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/zonefile"
	"github.com/zonegate/zonegate/report/notify"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Config is the operator's configuration. A section that is absent is nil.
type Config struct {
	Owner     string
	Git       *Git
	Forge     *Forge
	Providers map[string]provider.Provider
	WAN       *WAN
	Cluster   *Cluster
	// Remote has the kubeconfig of each further cluster.
	Remote map[zones.ClusterName]string
	Resync time.Duration
	Listen Listen
	Log    Log
	Notify []notify.Sink
	// StatusToken protects the status page. It is nil if there is none.
	StatusToken provider.Credential
	// Credentials lists every credential that the file names.
	Credentials []Credential
	// Redactor knows every credential that has been handed out.
	Redactor *Redactor

	stateDir string
}

// Cluster says how to reach Kubernetes. An empty Kubeconfig means the pod's service account.
type Cluster struct {
	// Name is zones.Home unless the cluster has a name beside "local".
	Name        zones.ClusterName
	Kubeconfig  string
	Namespace   string
	DeleteAfter time.Duration
	// LeaderElection is false for a lone process that only reads the cluster.
	LeaderElection bool
}

// Listen holds the addresses to serve on. An empty one is not served.
type Listen struct {
	Status, Webhook string
}

// Log says how the log is written.
type Log struct {
	JSON  bool
	Level slog.Level
}

// Problems is the error for a file with mistakes. It lists them all.
type Problems []record.Problem

func (p Problems) Error() string {
	lines := []string{"the configuration has errors:"}
	for _, problem := range p {
		lines = append(lines, problem.Position.String()+": "+problem.Message)
	}
	return strings.Join(lines, "\n")
}

// Default is the configuration when there is no file: zone files in ./dns-out.
func Default() *Config {
	return &Config{
		Owner:     "local",
		Providers: map[string]provider.Provider{"local": zonefile.New(defaultZoneDir)},
		Resync:    5 * time.Minute,
		Listen:    Listen{Status: ":8080", Webhook: ":8081"},
		Redactor:  &Redactor{},
	}
}

// Load reads a file with Parse.
func Load(path string) (*Config, error) {
	data, err := readAtMost(path, yamlfile.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	return Parse(path, data)
}

// readAtMost bounds the read, as a path may name a device or a pipe.
func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return data, err
}

// CheckRun says what the controller needs and the configuration lacks.
func (c *Config) CheckRun() error {
	switch {
	case c.Git == nil:
		return errors.New("run needs a repository: give --config a file that has git: {url: https://github.com/acme/dns.git}")
	case c.Forge == nil && c.Git.RequireMergedPR:
		return errors.New("run needs a forge to tell which commits were merged: add a forge section, or set git.requireMergedPR to false to apply every push")
	}
	return nil
}

// StateDir is where the controller keeps its clone and its state. It needs a git section.
func (c *Config) StateDir() (string, error) {
	if c.stateDir != "" {
		return c.stateDir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("set stateDir in the configuration: %w", err)
	}
	repository := c.Git.URL
	if !strings.Contains(repository, ":") {
		// One relative path names different repositories from different folders.
		if repository, err = filepath.Abs(repository); err != nil {
			return "", err
		}
	}
	sum := sha256.Sum256([]byte(repository + "\x00" + c.Git.Branch + "\x00" + c.Git.Dir))
	return filepath.Join(cache, "zonegate", fmt.Sprintf("%s-%x", c.Owner, sum[:6])), nil
}

// Logger writes to w, with credentials scrubbed.
func (c *Config) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.Log.Level, ReplaceAttr: c.Redactor.attr}
	if c.Log.JSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
