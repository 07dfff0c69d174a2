// Command kguard stops Terraform from touching the wrong Kubernetes cluster.
package main

import (
	"os"

	"kguard/internal/cli"
)

// These are set by the linker.
var version, commit string

func main() { os.Exit(cli.Run(cli.Build{Version: version, Commit: commit}, os.Args[1:])) }
