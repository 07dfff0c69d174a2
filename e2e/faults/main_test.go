// Package faults runs kguard under kills, signals, full disks, stale locks and servers that never answer.
// Unlike the lab, it needs only Go.
package faults

import (
	"testing"

	"kguard/e2e/world"
)

func TestMain(m *testing.M) { world.Main(m, map[string]func(){"traced": tracedMain}) }
