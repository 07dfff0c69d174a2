// Package faults runs kguard under kills, signals, full disks, stale locks and servers that never answer.
// Unlike the lab, it needs only Go.
package faults

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"

	"kguard/e2e/world"
)

// waitingTests is how many tests sit out kguard's deadlines. They need no core meanwhile.
const waitingTests = 4

// tracedVariable tells kguard, which is this same program, that a test is tracing it.
const tracedVariable = "FAULTS_TRACED"

func TestMain(m *testing.M) {
	if os.Getenv(tracedVariable) != "" {
		world.ExitOn(os.Unsetenv(tracedVariable))
		stopAtSteps()
	}
	world.ExitOn(flag.Set("test.parallel", fmt.Sprint(runtime.GOMAXPROCS(0)+waitingTests))) // the command line is parsed later, and wins
	world.Main(m, nil)
}
