//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// plansMetric counts the plans of pull requests.
const plansMetric = "pull_request_plan_duration_seconds_count"

// installation is a running `zonegate run`.
type installation struct {
	*process
	dir, statusURL string
}

// install starts a controller with no state. The config lacks only the owner, the listeners and the
// state directory. The controller is stopped with c.
func (b *bench) install(ctx context.Context, c *cleanup, config string) *installation {
	in := &installation{dir: must(os.MkdirTemp(b.dir, "installation"))}
	write(in.dir+"/config.yaml", "owner: bench\nlisten: {status: \"127.0.0.1:0\", webhook: \"127.0.0.1:0\"}\nstateDir: state\n"+config)
	in.process = startProcess(in.dir, b.zonegate, "run", "--config", "config.yaml")
	c.atStop(in.stop)
	in.statusURL = in.listener(ctx, "status")
	return in
}

// installWith is install for a forge, which then delivers its webhooks.
func (b *bench) installWith(ctx context.Context, c *cleanup, f forge, config string) *installation {
	in := b.install(ctx, c, f.config()+config)
	f.SetWebhook(in.listener(ctx, "webhook")+"/webhook", webhookSecret)
	return in
}

// listener waits for the log to give a listener's address, and returns its URL.
func (in *installation) listener(ctx context.Context, name string) string {
	line := regexp.MustCompile(`listener=` + name + ` address=(\S+)\s`)
	in.await(ctx, "the "+name+" listener", poll, func() bool { return line.MatchString(in.log()) })
	return "http://" + line.FindStringSubmatch(in.log())[1]
}

func (in *installation) awaitInSync(ctx context.Context) {
	in.await(ctx, "every zone to be in sync", 250*time.Millisecond, func() bool { return in.metric("state_in_sync") == 1 })
}

// metric sums the controller's series that start with the name, less "zonegate_", and hold the parts.
func (in *installation) metric(name string, parts ...string) int {
	response, err := http.Get(in.statusURL + "/metrics")
	check(err)
	defer response.Body.Close()
	return sumSeries(string(must(io.ReadAll(response.Body))), "zonegate_"+name, parts...)
}

// calls counts the calls of one operation at the provider "bind".
func (in *installation) calls(operation string) int {
	return in.metric("provider_request_duration_seconds_count", `provider="bind"`, fmt.Sprintf("operation=%q", operation))
}

func sumSeries(exposition, name string, parts ...string) (sum int) {
	for line := range strings.Lines(exposition) {
		if strings.HasPrefix(line, name) && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			sum += int(must(strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)))
		}
	}
	return sum
}
