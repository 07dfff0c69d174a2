//go:build e2e

package e2e

import "testing"

// These show the faults that kguard exists for, so that a pass elsewhere is its doing.

func TestUnguardedHelmForgetsAReleaseWhenTheIssuerFails(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", release)
	s.Use(s.Dev)
	root.Apply().Succeeds()

	s.Write(".aws/credentials", "")
	root.Destroy(releaseAddress).Succeeds().Says("Destroy complete")
	root.HasInState()
	s.Dev.HasRelease("app")
}

func TestClusterRejectsATokenSignedForAnother(t *testing.T) {
	s := theLab.Scenario(t)
	const withTokenFor = `kubectl --context dev get configmaps --token "$(aws eks get-token --cluster-name "$0" --query status.token --output text)"`

	s.Run("sh", "-c", withTokenFor, "dev").Succeeds()
	s.Run("sh", "-c", withTokenFor, "prod").Fails().Says("Unauthorized")
}
