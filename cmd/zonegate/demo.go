package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	demoFile     = "zones/team-a.yaml"
	demoFirstIP  = "203.0.113.7"
	demoSecondIP = "203.0.113.99"
	// demoPatience bounds each wait for the controller. A step takes a fraction of a second.
	demoPatience = 30 * time.Second
)

var demoEdit = strings.NewReplacer(
	"values: [192.0.2.1, 192.0.2.2]}",
	"values: [192.0.2.1, 192.0.2.3]}\n      - {name: blog.a, type: CNAME, value: blogs.example.net}")

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Show the whole story, with no account and no network",
		Long:  "Run the real controller on a temporary repository: open a pull request, read the plan, merge, and see DNS follow.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context()) },
	}
}

func (a *app) demo(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "zonegate-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	d := &story{out: a.stdout}
	defer d.close()
	if err := d.set(dir, netip.MustParseAddr(demoFirstIP), a.stderr); err != nil {
		return err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		cancel(d.app.control(ctx))
	}()
	defer func() { cancel(nil); <-stopped }()

	for _, step := range []func(context.Context) error{d.begin, d.propose, d.merge, d.moveWAN} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("the demo stopped: %w", err)
		}
	}
	d.say("\nTo try it with your own files: zonegate init")
	return nil
}

// story tells the demo. Each step checks what it says.
type story struct {
	stage
	out io.Writer

	teamFile string
	pull     int
	// dns is the zone as last seen.
	dns answers
}

// answers holds a zone's values by "name type".
type answers map[string]string

func (d *story) begin(ctx context.Context) error {
	d.say(`This is the real controller on a temporary Git repository. DNS is a zone file and the cluster is two
sample objects. GitHub and the WAN IP detectors are local stand-ins: nothing leaves this machine.

1. The example zone files are merged. The controller publishes them:`)
	files, err := starterFiles("zones")
	if err != nil {
		return err
	}
	d.teamFile = files[demoFile]
	if d.pull, err = d.github.OpenPull("Add our zones", files); err != nil {
		return err
	}
	if _, err := d.github.Merge(d.pull, gittest.Squash); err != nil {
		return err
	}
	return d.expect(ctx, answers{"a.example.com A": "192.0.2.1, 192.0.2.2", "api.a.example.com A": "192.0.2.80",
		"shop.example.com A": "192.0.2.81", "home.a.example.com A": demoFirstIP, "www.example.com CNAME": "example.com."})
}

var hiddenMarkup = regexp.MustCompile(`(?s)<!--.*?-->\n?`)

func (d *story) propose(ctx context.Context) (err error) {
	d.say("\n2. Team A opens a pull request on " + demoFile + ". Zonegate comments:\n")
	if d.pull, err = d.github.OpenPull("Replace a server, add the blog", map[string]string{demoFile: demoEdit.Replace(d.teamFile)}); err != nil {
		return err
	}
	if err := await(ctx, "the plan comment and a passing status", func() (bool, error) {
		return len(d.github.Comments(d.pull)) == 1 && d.github.Status(d.pull, "zonegate/demo").Verdict == gitsync.Success, nil
	}); err != nil {
		return err
	}
	comment := strings.TrimSpace(hiddenMarkup.ReplaceAllString(d.github.Comments(d.pull)[0].Body, ""))
	d.say("   | " + strings.ReplaceAll(comment, "\n", "\n   | "))
	if !strings.Contains(comment, "192.0.2.3") || !strings.Contains(comment, "blogs.example.net") {
		return errors.New("the comment does not show the changes")
	}

	now, err := d.lookUp(ctx)
	if err != nil {
		return err
	}
	if !maps.Equal(now, d.dns) {
		return errors.New("DNS changed before the merge")
	}
	d.say("\n3. It is not merged, so DNS has not changed:")
	return d.show(now, []string{"a.example.com A", "blog.a.example.com CNAME"})
}

func (d *story) merge(ctx context.Context) error {
	d.say("\n4. The pull request is merged. DNS follows:")
	if _, err := d.github.Merge(d.pull, gittest.Squash); err != nil {
		return err
	}
	return d.expect(ctx, answers{"a.example.com A": "192.0.2.1, 192.0.2.3", "blog.a.example.com CNAME": "blogs.example.net."})
}

func (d *story) moveWAN(ctx context.Context) error {
	d.say("\n5. The WAN IP changes from " + demoFirstIP + " to " + demoSecondIP + ". Its record follows, with no commit:")
	for _, detector := range d.detectors {
		detector.Set(netip.MustParseAddr(demoSecondIP))
	}
	return d.expect(ctx, answers{"home.a.example.com A": demoSecondIP})
}

func (d *story) say(text string) { fmt.Fprintln(d.out, text) }

// expect waits until DNS gives these answers, and shows them.
func (d *story) expect(ctx context.Context, want answers) error {
	keys := slices.Sorted(maps.Keys(want))
	if err := await(ctx, fmt.Sprintf("DNS to hold %v", map[string]string(want)), func() (done bool, err error) {
		d.dns, err = d.lookUp(ctx)
		return !slices.ContainsFunc(keys, func(key string) bool { return d.dns[key] != want[key] }), err
	}); err != nil {
		return err
	}
	return d.show(d.dns, keys)
}

func (d *story) show(dns answers, keys []string) error {
	table := tabwriter.NewWriter(d.out, 0, 0, 2, ' ', 0)
	for _, key := range keys {
		fmt.Fprintf(table, "     %s\t%s\n", strings.ReplaceAll(key, " ", "\t"), cmp.Or(dns[key], "(no record)"))
	}
	return table.Flush()
}

// lookUp reads the zone from the provider, without the ownership marks.
func (d *story) lookUp(ctx context.Context) (answers, error) {
	sets, err := d.app.config.Providers["local"].Read(ctx, record.Name("example.com"))
	dns := answers{}
	for _, set := range sets {
		if !strings.Contains(string(set.Name), zones.MarkLabel) {
			dns[string(set.Name)+" "+string(set.Type)] = strings.Join(set.ZoneText(), ", ")
		}
	}
	return dns, err
}

func await(ctx context.Context, what string, check func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, demoPatience, errors.New("it took too long"))
	defer cancel()
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(20 * time.Millisecond):
		}
	}
}
