package config

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// The keys and words that the parser takes, from which the schema is made too.
var (
	topKeys     = []string{"owner", "git", "forge", "providers", "wan", "cluster", "clusters", "resync", "listen", "stateDir", "log", "statusToken", "notify"}
	gitKeys     = []string{"url", "branch", "dir", "interval", "requireMergedPR", "token", "username", "sshKey", "knownHosts"}
	appKeys     = []string{"id", "privateKey"}
	remoteKeys  = []string{"kubeconfig"}
	clusterKeys = []string{"name", "kubeconfig", "namespace", "deleteAfter", "leaderElection"}
	listenKeys  = []string{"status", "webhook"}
	logKeys     = []string{"format", "level"}
	tsigKeys    = []string{"name", "algorithm", "secret"}
	logFormats  = []string{"text", "json"}
	logLevels   = []string{"debug", "info", "warn", "error"}
)

type parser struct {
	*yamlfile.Doc
	redactor *Redactor
	// zoneDirs names the zonefile provider that writes to each folder.
	zoneDirs map[string]string
	// credentials lists those that the file has named so far.
	credentials []Credential
	// secrets is nil if there is no cluster section.
	secrets func(ctx context.Context, namespace, name, key string) (string, error)
}

// Parse reads a configuration; path is for messages. Its error is a Problems.
func Parse(path string, data []byte) (*Config, error) {
	doc, root := yamlfile.Parse(path, data)
	if root == nil {
		return nil, unreadable(doc, data)
	}
	hideRunOnKeys(root)
	c := Default()
	p := &parser{Doc: doc, redactor: c.Redactor, zoneDirs: map[string]string{}}
	if top, ok := p.Fields(root, "the configuration", topKeys...); ok {
		// The stand-in lets the forge be checked although the owner is wrong.
		c.Owner = scalar(p, p.Require(root, top, "owner", "prod"), "owner", c.Owner, parseOwner)
		c.Cluster = p.cluster(top.Get("cluster")) // before any credential, which may be a Secret
		c.Remote = p.remoteClusters(top.Get("clusters"), c.Cluster)
		c.Git = p.git(top.Get("git"))
		c.Forge = p.forge(top.Get("forge"), c.Owner, c.Git)
		c.Providers = p.providers(p.Require(root, top, "providers", "{local: {type: zonefile, dir: dns-out}}"))
		c.WAN = p.wan(top.Get("wan"))
		c.Resync = p.interval(top.Get("resync"), "resync", c.Resync)
		c.Listen = p.listen(top.Get("listen"), c.Listen)
		c.StatusToken = p.credential(top.Get("statusToken"), "statusToken")
		c.stateDir = p.text(top.Get("stateDir"), "stateDir", "")
		c.Notify = p.notify(top.Get("notify"))
		c.Log = p.log(top.Get("log"))
		c.Credentials = p.credentials
	}
	if p.Errors() > 0 {
		return nil, Problems(record.SortProblems(p.Problems()))
	}
	return c, nil
}

var credentialKey = regexp.MustCompile(`(?i)(token|secret|key|password|notify|- +\{?url)["']?\s*:`)

// unreadable rewords the errors of a file that is not YAML. Those on a line with a credential may quote it.
func unreadable(doc *yamlfile.Doc, data []byte) Problems {
	problems := doc.Problems()
	lines := strings.Split(string(yamlfile.Clean(data)), "\n")
	for i, problem := range problems {
		switch {
		case doc.Misencoded(): // the message quotes nothing
		case problem.Cause == record.CauseEmptyFile:
			problems[i].Message = `the file is empty; it needs at least "owner" and "providers"`
		case problem.Line > 0 && problem.Line <= len(lines) && credentialKey.MatchString(lines[problem.Line-1]):
			problems[i].Message = "this line is not plain YAML; check its indentation and brackets, and write a credential as " + credentialForms()
		}
	}
	return problems
}

// hideRunOnKeys cuts keys such as the one in {token:abc}, where a missing space has joined a value
// to its key, so that the error for the unknown key does not show the value.
func hideRunOnKeys(node *yaml.Node) {
	for i, child := range node.Content {
		if cut := strings.IndexAny(child.Value, ":= "); node.Kind == yaml.MappingNode && i%2 == 0 && cut >= 0 {
			child.Value = child.Value[:cut+1] + "…"
		}
		hideRunOnKeys(child)
	}
}

// scalar gives the fallback for a key that is absent or wrong.
func scalar[T any](p *parser, node *yaml.Node, what string, fallback T, parse func(string) (T, error)) T {
	if value, ok := yamlfile.Scalar(p.Doc, node, what, parse); ok {
		return value
	}
	return fallback
}

func (p *parser) text(node *yaml.Node, what, fallback string) string {
	return scalar(p, node, what, fallback, func(text string) (string, error) {
		if strings.TrimSpace(text) == "" {
			return "", errors.New("it is empty; give a value")
		}
		return text, nil
	})
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(text)))
	if err != nil || d < 0 {
		return 0, errors.New("write a length of time with its unit, such as 30s, 5m or 1h")
	}
	return d, nil
}

func (p *parser) interval(node *yaml.Node, what string, fallback time.Duration) time.Duration {
	return scalar(p, node, what, fallback, func(text string) (time.Duration, error) {
		d, err := parseDuration(text)
		if err == nil && d == 0 {
			err = errors.New("it must be more than zero, such as 30s")
		}
		return d, err
	})
}

var ownerPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

func parseOwner(text string) (string, error) {
	if !ownerPattern.MatchString(text) || strings.Contains(text, "--") {
		return "", errors.New(`use up to 63 letters, digits, ".", "_" and single "-", starting with a letter or digit, such as prod`)
	}
	return text, nil
}

func (p *parser) listen(node *yaml.Node, fallback Listen) Listen {
	fields, _ := p.Fields(node, "listen", listenKeys...)
	return Listen{
		Status:  scalar(p, fields.Get("status"), "listen.status", fallback.Status, parseListen),
		Webhook: scalar(p, fields.Get("webhook"), "listen.webhook", fallback.Webhook, parseListen),
	}
}

func parseListen(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", errors.New(`write ":8080" or "127.0.0.1:8080", or "" to serve nothing`)
	}
	return text, nil
}

func (p *parser) log(node *yaml.Node) Log {
	fields, _ := p.Fields(node, "log", logKeys...)
	format, _ := yamlfile.Choice(p.Doc, fields.Get("format"), "log.format", logFormats...)
	level, _ := yamlfile.Choice(p.Doc, fields.Get("level"), "log.level", logLevels...)
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}
	return Log{JSON: format == "json", Level: levels[level]}
}

// typeOf reads the "type" of a section, and checks the section's keys against those of that type.
func typeOf[T interface{ keys() []string }](p *parser, node *yaml.Node, what string, types map[string]T) (T, yamlfile.Fields, bool) {
	var none T
	entries, ok := p.Entries(node, what)
	if !ok {
		return none, nil, false
	}
	names := sortedKeys(types)
	name, ok := yamlfile.Choice(p.Doc, p.Require(node, entries, "type", strings.Join(names, " or ")), what+".type", names...)
	if !ok {
		return none, nil, false
	}
	fields, _ := p.Fields(node, what, append([]string{"type"}, types[name].keys()...)...)
	return types[name], fields, true
}
