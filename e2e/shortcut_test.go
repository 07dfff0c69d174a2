//go:build e2e

package e2e

import "testing"

// A colleague moves the stack while this machine has a pass for dev.
func TestShortcutForPlansLetsNothingWriteToTheOldCluster(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", release).OnS3()
	s.Use(s.Dev)
	root.Apply().Succeeds()
	onDev := root.Terraform("state", "pull").Succeeds().Output()
	root.Terraform("state", "rm", releaseAddress).Succeeds()
	s.Use(s.Prod)
	root.Apply().Succeeds()
	onProd := root.Terraform("state", "pull").Succeeds().Output()
	s.Use(s.Dev)
	root.SetState(onDev)
	plan := func(command ...string) int {
		return s.Bucket().Downloads(func() { root.Run(append(command, "terraform", "plan")...).Succeeds() })
	}
	unguarded := plan()
	s.Guard()
	if first, again := plan(), plan(); first <= unguarded || again != unguarded {
		t.Errorf("state was downloaded %d times and then %d, where an unguarded plan does it %d times", first, again, unguarded)
	}

	for i, command := range [][]string{{"apply", "-auto-approve"}, {"destroy", "-auto-approve"}, {"refresh"}, {"plan", "-out=saved"}} {
		if i > 0 {
			root.SetState(onDev)
			plan()
		}
		root.SetState(onProd)
		if i == 0 && plan() != unguarded {
			t.Error("the plan took a pull, so nothing here is tested")
		}
		root.Terraform(command...).Refused("wrong-cluster")
		root.HasInState(releaseAddress)
	}
	s.Dev.HasRelease("app")
	s.Prod.HasRelease("app")

	// exec steers by the state as it was last read only as far as that passes.
	root.SetState(onDev)
	plan("kguard", "exec", "--")
	if again := plan("kguard", "exec", "--"); again != unguarded {
		t.Errorf("under exec, state was downloaded %d times, and not %d", again, unguarded)
	}
	root.SetState(onProd)
	root.Run("kguard", "exec", "--", "terraform", "destroy", "-auto-approve").Succeeds()
	s.Dev.HasRelease("app")
	s.Prod.IsEmpty()
}
