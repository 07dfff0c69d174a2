// Command kguard stops Terraform from touching the wrong Kubernetes cluster.
package main

import (
	"os"
	"runtime/debug"

	"kguard/internal/cli"
)

// These are set by the linker.
var version, commit string

// softMemory makes the collector work harder near 1 GiB, in which the largest input has to fit.
const softMemory = 800 << 20

func main() {
	debug.SetMemoryLimit(min(softMemory, debug.SetMemoryLimit(-1))) // GOMEMLIMIT may be lower
	os.Exit(cli.Run(cli.Build{Version: version, Commit: commit}, os.Args))
}
