//go:build linux

// Command bench measures Zonegate against real servers that it starts on loopback. Run it from the
// root of a checkout; docs/performance.md describes each figure.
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
	"time"
)

// bench is one run: a scratch directory and the program under test.
type bench struct {
	dir, zonegate string
	runs          int
	soak          time.Duration
}

func main() {
	if len(os.Args) > 2 && runChild(os.Args[1], os.Args[2:]) {
		return
	}
	var b bench
	flag.IntVar(&b.runs, "runs", 5, "how often each one-shot figure is measured; the median counts")
	flag.DurationVar(&b.soak, "soak", 20*time.Minute, "how long the controller runs under churn")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] [plan] [apply] [controller]")
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, chosen []string) (err error) {
	parts := map[string]func(context.Context){"plan": b.plans, "apply": b.firstApply, "controller": b.controllers}
	if len(chosen) == 0 {
		chosen = []string{"plan", "apply", "controller"}
	}
	if i := slices.IndexFunc(chosen, func(name string) bool { return parts[name] == nil }); i >= 0 {
		return fmt.Errorf("there is no part %q; choose plan, apply or controller", chosen[i])
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	b.dir = must(os.MkdirTemp("", "zonegate-bench"))
	defer os.RemoveAll(b.dir)
	b.zonegate = filepath.Join(b.dir, "zonegate")
	build := exec.CommandContext(ctx, "go", "build", "-o", b.zonegate, "./cmd/zonegate")
	build.Stderr = os.Stderr
	check(build.Run())

	fmt.Printf("%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, name := range chosen {
		parts[name](ctx)
	}
	return nil
}

// failure ends the run by a panic, so that each deferred stop of a server happens.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
}
