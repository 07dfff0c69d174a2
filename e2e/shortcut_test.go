//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

// A colleague moves the stack after this machine has last read its state.
func TestOnlyAPlanPassesOnStateAsLastRead(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", release).OnS3()
	s.Use(s.Dev)
	root.Apply().Succeeds()
	plan := func(command ...string) int {
		return s.Bucket().Downloads(func() { root.Run(append(command, "terraform", "plan")...).Succeeds() })
	}
	unguarded := plan()
	s.Guard()
	if first, again, gated := plan(), plan(), plan("kguard", "exec", "--"); first <= unguarded || again != unguarded || gated != unguarded {
		t.Errorf("state was downloaded %d times, then %d, and %d under exec, where an unguarded plan does it %d times", first, again, gated, unguarded)
	}

	s.Use(s.Prod)
	root.Run("env", "KGUARD_MODE=off", "terraform", "apply", "-auto-approve").Succeeds()
	s.Use(s.Dev)
	s.Run("cp", "-a", ".local/state/kguard", "records").Succeeds()
	root.KeepsState(func() {
		for _, command := range []string{"terraform destroy -auto-approve", "terraform plan -out=saved", "kguard exec -- terraform apply -auto-approve"} {
			s.Run("sh", "-ec", "rm -r .local/state/kguard; cp -a records .local/state/kguard").Succeeds()
			root.Run(strings.Fields(command)...).Refused("wrong-cluster")
		}
	})
	s.Prod.HasRelease("app")

	s.Use(s.Prod)
	root.Gated("destroy", "-auto-approve").Succeeds()
	s.Dev.HasRelease("app")
	s.Prod.IsEmpty()
}
