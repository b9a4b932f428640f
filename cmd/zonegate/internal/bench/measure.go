//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"gopkg.in/yaml.v3"
)

// cost is what one command took.
type cost struct {
	CPU, Wall time.Duration
	Peak      byteCount
}

// String gives the CPU time and the peak, or nothing for a command that was not run.
func (c cost) String() string {
	if c == (cost{}) {
		return ""
	}
	return duration(c.CPU) + ", " + c.Peak.String()
}

func cpuOf(usage *syscall.Rusage) time.Duration {
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// runChild does the work of a fresh copy of this program, and prints its cost. A command is started
// from such a copy because a process inherits its parent's peak memory.
func runChild(mode string, args []string) bool {
	var spent cost
	start := time.Now()
	switch mode {
	case "-child-command":
		var output bytes.Buffer
		cmd := exec.Command(args[0], args[1:]...)
		if cmd.Stderr = &output; cmd.Run() != nil {
			fmt.Fprintf(os.Stderr, "%s failed: %v\n%.2000s\n", args[0], cmd.ProcessState, output.Bytes())
			os.Exit(1)
		}
		usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
		spent = cost{CPU: cpuOf(usage), Wall: time.Since(start), Peak: byteCount(usage.Maxrss) * kibibyte}
	case "-child-parse":
		var before, after syscall.Rusage
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &before))
		for _, file := range args {
			check(yaml.Unmarshal(must(os.ReadFile(file)), new(yaml.Node)))
		}
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &after))
		spent = cost{CPU: cpuOf(&after) - cpuOf(&before)}
	default:
		return false
	}
	check(json.NewEncoder(os.Stdout).Encode(spent))
	return true
}

func child(ctx context.Context, dir string, args ...string) (spent cost) {
	cmd := exec.CommandContext(ctx, must(os.Executable()), args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	check(json.Unmarshal(must(cmd.Output()), &spent))
	return spent
}

// measure runs a command, which must exit 0, and discards its output.
func measure(ctx context.Context, dir string, command ...string) cost {
	return child(ctx, dir, append([]string{"-child-command"}, command...)...)
}

// command is a command of the program under test, for a directory that has its configuration.
func (b *bench) command(args ...string) []string {
	return append([]string{b.zonegate, "--config", "config.yaml"}, args...)
}

// median returns the median times, with the highest peak.
func median(costs []cost) cost {
	var cpus, walls []time.Duration
	var peak byteCount
	for _, c := range costs {
		cpus, walls, peak = append(cpus, c.CPU), append(walls, c.Wall), max(peak, c.Peak)
	}
	return cost{CPU: percentile(50, cpus), Wall: percentile(50, walls), Peak: peak}
}

func percentile[T cmp.Ordered](percent int, samples []T) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)*percent+99)/100-1]
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }
