//go:build e2e

// Package e2e holds the scenarios that run kguard among real tools. Run them
// with make e2e and make e2e-packages.
package e2e

import (
	"os"
	"testing"

	"kguard/e2e/lab"
)

var theLab lab.Lab

func TestMain(m *testing.M) { os.Exit(theLab.Run(m)) }

// remedySwitch is in each remedy for a wrong context.
const remedySwitch = "switch to"
