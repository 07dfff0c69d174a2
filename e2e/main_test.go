//go:build e2e

// Package e2e holds the scenarios that run kguard among real tools. Run them
// with: go test -tags e2e -count=1 -timeout 20m ./e2e
package e2e

import (
	"os"
	"testing"

	"kguard/e2e/lab"
)

var theLab lab.Lab

func TestMain(m *testing.M) { os.Exit(theLab.Run(m)) }

// The remedies that a refusal offers.
const (
	remedySwitch  = "kguard use"
	remedyPinProd = "kguard pin --add prod"
)
