//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func TestOnlyATerminalGetsColourAndProgress(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", awsAuth).Manages(s.Dev).OnS3()
	s.Guard()
	s.Use(s.Prod)

	// The pull lasts until its progress has been seen.
	s.Write("slow", "#!/bin/sh\nuntil [ -e ~/seen ]; do sleep 0.05; done\nexec terraform \"$@\"\n")
	s.Run("chmod", "+x", "slow").Succeeds()
	status, _ := root.StartOnTerminal("KGUARD_TERRAFORM_BINARY=~/slow kguard status --pull")
	status.AwaitText("kguard: reading state from its backend (")
	s.Write("seen", "")
	status.Wait().Succeeds().Says("wrong-cluster")

	for command, coloured := range map[string]bool{"kguard status": true, "NO_COLOR=1 kguard status": false, "kguard status | cat": false} {
		if screen := root.OnTerminal(command); strings.Contains(screen, "\x1b[31m") != coloured || !strings.Contains(screen, "not safe to run") {
			t.Errorf("%s shows %q", command, screen)
		}
	}
}
