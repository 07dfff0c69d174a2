//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

// The Helm provider takes any failure to get credentials for "the release is gone".

// installedRelease returns a guarded root that has a release on dev.
func installedRelease(s *lab.Scenario) *lab.Stack {
	root := s.Root("addons", release)
	s.Guard()
	s.Use(s.Dev)
	root.Apply().Succeeds()
	return root
}

func TestRefusalLeavesAReleaseInStateAndRunning(t *testing.T) {
	s := theLab.Scenario(t)
	root := installedRelease(s)
	root.Terraform("plan", "-destroy", "-target="+releaseAddress, "-out=saved").Succeeds()
	s.Use(s.Prod)

	for _, args := range [][]string{
		{"plan"},
		{"apply", "-auto-approve"},
		{"destroy", "-auto-approve", "-target=" + releaseAddress},
		{"apply", "saved"},
	} {
		root.Terraform(args...).Refused("wrong-cluster").Says(remedySwitch)
		root.HasInState(releaseAddress)
		s.Dev.HasRelease("app")
		s.Prod.IsEmpty()
	}

	s.Use(s.Dev)
	root.Destroy(releaseAddress).Succeeds()
	root.HasInState()
	s.Dev.IsEmpty()
}

func TestPrunedCurrentContextLeavesAReleaseInStateAndRunning(t *testing.T) {
	s := theLab.Scenario(t)
	doomed := s.LightClusters("doomed", 2)
	root := s.Root("addons", release)
	s.Guard()
	s.Use(s.Dev)
	root.Apply().Succeeds()

	for i, prune := range []func(){
		func() { s.Run("kguard", "prune", "--yes").Succeeds() },
		func() { s.Daemon(oftenSweeping).AwaitPruned(doomed[1]) },
	} {
		s.Use(doomed[i])
		doomed[i].Destroy()
		prune()
		root.Terraform("destroy", "-auto-approve").Refused("no-such-host").Says(doomed[i].Name + ", which was pruned")
		root.HasInState(releaseAddress)
		s.Dev.HasRelease("app")
		root.Run("kguard", "status").Succeeds().Says(doomed[i].Name + ", which was pruned")
	}

	root.Run("kguard", "use").Succeeds()
	s.Kubeconfig().HasOnly(s.Dev, s.Prod)
	s.KubectlConfig("unset", "current-context")
	root.Run("kguard", "status").Succeeds().Says("would take its releases for gone")
	root.Check().Succeeds().Says("no-current-context")

	root.Run("kguard", "use").Succeeds()
	root.Check().Succeeds().Omits("no-current-context")
	root.Terraform("destroy", "-auto-approve").Succeeds()
	s.Dev.IsEmpty()
}

func TestFailingIssuerLeavesAReleaseInState(t *testing.T) {
	s := theLab.Scenario(t)
	root := installedRelease(s)
	s.Script("bin/aws", "echo 'the login has expired' >&2; exit 255")
	const broken = `PATH=~/bin:$PATH exec terraform "$@"`

	for _, verb := range []string{"apply", "destroy"} {
		root.Run("sh", "-c", broken, "sh", verb, "-auto-approve", "-target="+releaseAddress).Fails().Says("kguard:")
		root.HasInState(releaseAddress)
		s.Dev.HasRelease("app")
	}
	root.Terraform("plan").Succeeds().Says("No changes")
}

func TestTokenIsRenewedDuringAnInstallWhateverHasChanged(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", release)
	s.Run("sh", "-c", "aws eks get-token --cluster-name dev --query status.token --output text >token").Succeeds()
	// An expired token makes the provider ask again for every request.
	s.SignsWith(s.Dev, `
if [ -e ~/resume ]; then
  touch ~/renewed
elif kubectl --token "$(cat ~/token)" get secrets -l status=pending-install -o name | grep -q .; then
  `+pause("installing", "resume")+`
fi
printf '{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1beta1",
  "status":{"token":"%s","expirationTimestamp":"2000-01-01T00:00:00Z"}}' "$(cat ~/token)"`)
	s.Guard()
	s.Use(s.Dev)
	root.Run("kguard", "pin", "dev").Succeeds()

	run := root.Start("terraform", "apply", "-auto-approve")
	run.Await("installing")
	root.Run("kguard", "pin", "prod").Succeeds()
	s.Write("resume", "")

	run.Wait().Succeeds()
	s.Run("test", "-e", "renewed").Succeeds()
	s.Dev.HasRelease("app")
	root.Apply().Refused("wrong-cluster")
	root.HasInState(releaseAddress)
}
