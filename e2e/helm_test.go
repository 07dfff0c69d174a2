//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

// The Helm provider takes any failure to get credentials for "the release is gone".

// installedRelease returns a guarded root that manages dev and has a release there.
func installedRelease(s *lab.Scenario) *lab.Root {
	root := s.Root("infra", release).Manages(s.Dev)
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
		root.HasInState(clusterAddress, releaseAddress)
		s.Dev.HasRelease("app")
		s.Prod.IsEmpty()
	}

	s.Use(s.Dev)
	root.Destroy(releaseAddress).Succeeds()
	root.HasInState(clusterAddress)
	s.Dev.IsEmpty()
}

func TestFailingIssuerLeavesAReleaseInState(t *testing.T) {
	s := theLab.Scenario(t)
	root := installedRelease(s)
	// Only the kubeconfig's command loses its credentials: the aws provider keeps its own.
	s.Write("bin/aws", "#!/bin/sh\necho 'the login has expired' >&2\nexit 255\n")
	s.Run("chmod", "+x", "bin/aws").Succeeds()
	const broken = `PATH=~/bin:$PATH exec terraform "$@"`

	for _, verb := range []string{"apply", "destroy"} {
		root.Run("sh", "-c", broken, "sh", verb, "-auto-approve", "-target="+releaseAddress).Fails().Says("kguard:")
		root.HasInState(clusterAddress, releaseAddress)
		s.Dev.HasRelease("app")
	}
	root.Terraform("plan").Succeeds().Says("No changes")
}
