package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// authenticatorVariable names the aws-iam-authenticator that make bench has built.
const authenticatorVariable = "KGUARD_E2E_AUTHENTICATOR"

// A Timing is one command as its parent saw it.
type Timing struct {
	Took, CPU time.Duration
	PeakMB    float64
	Output    string
}

// Time runs a command in the directory, under a parent of its own whose start is
// not in the time. It asserts success, and that the output has the text.
func (s *Bench) Time(dir, text string, command ...string) Timing {
	s.b.Helper()
	quiet := *s.Scenario
	quiet.logf = func(string, ...any) {} // thousands of calls would bury a failure
	r := quiet.start(s.Path(dir), append([]string{s.stopwatch()}, command...)).Wait()
	s.must(r.failure())
	output, figures, _ := strings.Cut(r.output, "stopwatch: ")
	if !strings.Contains(output, text) {
		s.b.Fatalf("%s did not say %q:\n%s", command, text, output)
	}
	timing := Timing{Output: output}
	var kibibytes float64
	_, err := fmt.Sscan(figures, &timing.Took, &timing.CPU, &kibibytes)
	s.must(err)
	timing.PeakMB = kibibytes * 1024 / 1e6
	return timing
}

func (s *Bench) stopwatch() string {
	s.b.Helper()
	path := filepath.Join(s.lab.dir, "bin", "stopwatch")
	out, err := s.lab.once("stopwatch", func() ([]byte, error) {
		return exec.Command("go", "build", "-buildvcs=false", "-o", path, "kguard/e2e/lab/stopwatch").CombinedOutput()
	})
	if err != nil {
		s.b.Fatalf("building the stopwatch: %v\n%s", err, out)
	}
	return path
}

// Authenticator is the path of aws-iam-authenticator.
func (s *Bench) Authenticator() string {
	s.b.Helper()
	path := os.Getenv(authenticatorVariable)
	if path == "" {
		s.b.Fatalf("%s is not set: run make bench, which builds aws-iam-authenticator", authenticatorVariable)
	}
	return path
}

// Interleave runs each side once a round, for -benchtime's rounds or these,
// whichever are more. The sides take turns to go first, so that neither drift
// nor what one leaves in the processor's caches favours any.
func (s *Bench) Interleave(rounds int, sides ...func()) {
	round := func() {
		for _, side := range sides {
			side()
		}
		slices.Reverse(sides)
		rounds--
	}
	for s.b.Loop() {
		round()
	}
	for rounds > 0 {
		round()
	}
}
