//go:build linux

// Command bench measures Zonegate against servers that it starts on loopback. Run it from the root of
// a checkout. It prints the tables of docs/performance.md, which describes each figure, and it fails
// if a program that it measures gives a wrong result.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench is one run: its flags, a scratch directory and the program under test.
type bench struct {
	program    string
	runs       int
	size       int
	namespaces int
	moves      int
	soak       time.Duration
	peers      bool
	keep       bool
	profile    string

	dir, zonegate string
}

// part is one section of docs/performance.md.
type part struct {
	name string
	run  func(*bench, context.Context)
}

// parts are in the order of that page, which ends with the soak.
var parts = []part{
	{name: "ingresses", run: (*bench).ingresses},
	{name: "requests", run: (*bench).requests},
	{name: "plan", run: (*bench).plans},
	{name: "apply", run: (*bench).firstApply},
	{name: "pulls", run: (*bench).pulls},
	{name: "monorepo", run: (*bench).monorepo},
	{name: "controller", run: (*bench).controllers},
}

func main() {
	if len(os.Args) > 2 && runChild(os.Args[1], os.Args[2:]) {
		return
	}
	var b bench
	flag.StringVar(&b.program, "program", "", "measure the binary at this `path`, instead of building the checkout")
	flag.IntVar(&b.runs, "runs", 5, "how often each one-shot figure is measured; the median counts")
	flag.IntVar(&b.size, "size", 0, "the largest number of Ingresses, sets or commits in each part, in place of its usual one; at least 200")
	flag.IntVar(&b.namespaces, "namespaces", 1, "ingresses: how many namespaces hold the Ingresses; each has a team")
	flag.IntVar(&b.moves, "moves", 20, "ingresses: how many Ingresses move, one at a time")
	flag.DurationVar(&b.soak, "soak", 20*time.Minute, "controller: how long it runs under churn")
	flag.BoolVar(&b.peers, "peers", true, "measure external-dns and dnscontrol too, if they are on the PATH")
	flag.BoolVar(&b.keep, "keep", false, "ingresses: keep the servers and files until interrupted, and measure again at each SIGUSR1")
	flag.StringVar(&b.profile, "profile", "", "ingresses: have perf record the running controller while Ingresses move, to this `file` with their number added")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench [flags] [%s]...\n", strings.Join(partNames(), "|"))
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func partNames() (names []string) {
	for _, p := range parts {
		names = append(names, p.name)
	}
	return names
}

func (b *bench) run(ctx context.Context, chosen []string) (err error) {
	defer catch(&err)
	for _, name := range chosen {
		expect(slices.Contains(partNames(), name), "there is no part %q; choose from %s", name, strings.Join(partNames(), ", "))
	}
	expect(min(b.runs, b.namespaces, b.moves) > 0, "-runs, -namespaces and -moves must be at least 1")
	expect(b.size == 0 || b.size >= 200, "-size must be at least 200")
	b.dir = must(os.MkdirTemp("", "zonegate-bench"))
	defer os.RemoveAll(b.dir)
	b.build(ctx)

	fmt.Printf("%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, p := range parts {
		if len(chosen) == 0 || slices.Contains(chosen, p.name) {
			start := time.Now()
			p.run(b, ctx)
			progress("%s took %v", p.name, time.Since(start).Round(time.Second))
		}
	}
	return nil
}

// build makes the program under test, unless one is given.
func (b *bench) build(ctx context.Context) {
	if b.program != "" {
		b.zonegate = must(filepath.Abs(must(exec.LookPath(b.program))))
		return
	}
	b.zonegate = filepath.Join(b.dir, "zonegate")
	build := exec.CommandContext(ctx, "go", "build", "-o", b.zonegate, "./cmd/zonegate")
	build.Stderr = os.Stderr
	check(build.Run())
}

// hasPeer reports whether a peer's program is to be measured.
func (b *bench) hasPeer(program string) bool {
	_, err := exec.LookPath(program)
	return b.peers && err == nil
}

// repeat measures once. With -keep it then waits, and builds and measures again at each SIGUSR1. That
// spares someone who is tuning the program a set-up that takes minutes.
func (b *bench) repeat(ctx context.Context, measure func()) {
	if !b.keep {
		measure()
		return
	}
	again := make(chan os.Signal, 1)
	signal.Notify(again, syscall.SIGUSR1)
	defer signal.Stop(again)
	for {
		err := attempt(func() {
			b.build(ctx)
			measure()
		})
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			progress("failed: %v", err)
		}
		progress("waiting: `kill -USR1 %[1]d` measures again, and `kill %[1]d` ends", os.Getpid())
		select {
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}
