package lab

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// benchPollInterval is the error of a time that is taken between two conditions.
const benchPollInterval = 2 * time.Millisecond

// A Bench is a Scenario that has the lab to itself, and reports medians.
type Bench struct {
	*Scenario

	b *testing.B
}

// Bench gives a benchmark a machine of its own.
func (l *Lab) Bench(b *testing.B) *Bench {
	b.Helper()
	s := l.machine(b).withContexts()
	s.Setenv("GOGC", "") // measure what a user gets
	return &Bench{Scenario: s, b: b}
}

// logOnFailure holds lines back, because go test prints all that a benchmark logs.
func logOnFailure(b *testing.B) func(string, ...any) {
	var log []byte // only its end is kept, since a benchmark repeats itself
	b.Cleanup(func() {
		if b.Failed() {
			_, _ = os.Stderr.Write(log[max(len(log)-8000, 0):]) // b.Log would keep ten lines
		}
	})
	return func(format string, args ...any) { log = fmt.Appendf(log[max(len(log)-8000, 0):], format+"\n", args...) }
}

// Delay holds back every answer of DNS, EKS and STS until the benchmark ends.
func (s *Bench) Delay(delay time.Duration) {
	set := func(delay time.Duration) {
		s.lab.dns.Delay(delay)
		s.lab.aws.Delay(delay)
	}
	set(delay)
	s.b.Cleanup(func() { set(0) })
}

// Samples are the measurements of one figure.
type Samples []float64

// AddTime adds a sample in milliseconds.
func (s *Samples) AddTime(d time.Duration) { *s = append(*s, d.Seconds()*1000) }

// Median needs at least one sample.
func (s Samples) Median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// Report reports the median, in place of the time per loop, which includes the set-up.
func (s *Bench) Report(samples Samples, unit string) {
	s.b.ReportMetric(0, "ns/op")
	s.b.ReportMetric(samples.Median(), unit)
	s.logf("%s: %.4g %s", s.b.Name(), samples.Median(), unit) // go test drops the figures of one that fails
}

// ReportUnder reports the median, and fails the benchmark unless that is under the limit.
func (s *Bench) ReportUnder(limit float64, samples Samples, unit string) {
	s.b.Helper()
	s.Report(samples, unit)
	if samples.Median() >= limit {
		s.b.Errorf("%.4g %s is not under the limit of %g; samples range from %.4g to %.4g",
			samples.Median(), unit, limit, slices.Min(samples), slices.Max(samples))
	}
}

// CPUTime is what the running process has used so far, without its children.
func (p *Process) CPUTime() time.Duration {
	p.s.t.Helper()
	// This is the clock of clock_getcpuclockid(3). /proc counts in steps of 10 ms, too coarse for an idle process.
	clock := int32(^p.cmd.Process.Pid<<3 | 2)
	var used unix.Timespec
	p.s.must(unix.ClockGettime(clock, &used))
	return time.Duration(used.Nano())
}

// Memory is the running process's resident memory in MB, now and at its highest.
func (p *Process) Memory() (resident, peak float64) {
	p.s.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	p.s.must(err)
	megabytes := func(field string) float64 {
		match := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
		if match == nil {
			p.s.t.Fatalf("/proc does not give %s of %s", field, p.cmd)
		}
		kibibytes, err := strconv.ParseFloat(string(match[1]), 64)
		p.s.must(err)
		return kibibytes * 1024 / 1e6
	}
	return megabytes("VmRSS"), megabytes("VmHWM")
}
