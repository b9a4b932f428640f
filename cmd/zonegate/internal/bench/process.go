//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zonegate/zonegate/reconcile/delay"
)

// poll is the pause between two looks at something whose delay is being measured.
const poll = 5 * time.Millisecond

// process is a program that is measured while it runs.
type process struct {
	cmd     *exec.Cmd
	logFile string
	ended   chan struct{}
}

// startProcess runs a command in dir, with its log in a file there. The caller stops it.
func startProcess(dir string, command ...string) *process {
	log := must(os.CreateTemp(dir, "log"))
	defer log.Close()
	p := &process{cmd: exec.Command(command[0], command[1:]...), logFile: log.Name(), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stderr = dir, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // await reports an early end, and after stop the figures are in
		close(p.ended)
	}()
	return p
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended
	<-p.ended
}

func (p *process) log() string { return string(must(os.ReadFile(p.logFile))) }

// await waits until done, and fails with the end of the log if the process ends or takes too long.
func (p *process) await(ctx context.Context, what string, pause time.Duration, done func() bool) {
	giveUp := time.After(10 * time.Minute)
	for !done() {
		select {
		case <-time.After(pause):
			continue
		case <-ctx.Done():
			check(ctx.Err())
		case <-p.ended:
		case <-giveUp:
		}
		log := p.log()
		check(fmt.Errorf("waited in vain for %s; the log of %s ends:\n%s", what, p.cmd.Path, log[max(0, len(log)-2000):]))
	}
}

// cpu is the user and system time so far. It comes from the process's CPU clock, because the 10 ms
// ticks in /proc are as long as a whole change. The clock's id is that of clock_getcpuclockid(3).
func (p *process) cpu() time.Duration {
	const schedulerClock = 2
	var spent unix.Timespec
	check(unix.ClockGettime(^int32(p.cmd.Process.Pid)<<3|schedulerClock, &spent))
	return time.Duration(spent.Nano())
}

func (p *process) peakMemory() byteCount     { return p.memory("VmHWM") }
func (p *process) residentMemory() byteCount { return p.memory("VmRSS") }

func (p *process) memory(field string) byteCount {
	status := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))))
	_, rest, found := strings.Cut(status, field+":")
	expect(found, "%s has ended", p.cmd.Path)
	return byteCount(must(strconv.Atoi(strings.Fields(rest)[0]))) * kibibyte
}

// awaitIdle waits for a second in which the process uses less than a fiftieth of a core.
func (p *process) awaitIdle(ctx context.Context) {
	p.await(ctx, "an idle second", 0, func() bool {
		before := p.cpu()
		sleep(ctx, time.Second)
		return p.cpu()-before < time.Second/50
	})
}

// idleShare is the share of a core that the process uses while nothing happens. It is the median of
// several periods, each as long as one renewal of the Lease, so that late work does not pass for idling.
func (p *process) idleShare(ctx context.Context) float64 {
	const periods, period = 5, 2 * time.Second
	p.awaitIdle(ctx)
	var shares []float64
	for range periods {
		before := p.cpu()
		sleep(ctx, period)
		shares = append(shares, ratio(p.cpu()-before, period))
	}
	return percentile(50, shares)
}

// profile has perf sample the process into a file, until the returned process is stopped.
func (p *process) profile(file string) *process {
	return startProcess(p.cmd.Dir, "perf", "record", "-g", "-F", "5000", "-o", file, "-p", strconv.Itoa(p.cmd.Process.Pid))
}

func sleep(ctx context.Context, length time.Duration) { check(delay.Sleep(ctx, length)) }
