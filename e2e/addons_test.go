//go:build e2e

package e2e

import "testing"

// An add-ons stack manages no cluster, so its intent has to be found elsewhere.

func TestConfigMapsBuiltBeforeKguardProveTheirCluster(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", currentContext, note).OnS3()
	s.Use(s.Dev)
	root.Apply().Succeeds()
	s.Prod.AddConfigMap("note") // the same name proves nothing
	s.Guard()

	s.Use(s.Prod)
	root.Destroy(noteAddress).Refused("wrong-cluster")
	root.HasInState(noteAddress)

	s.Use(s.Dev)
	root.Destroy(noteAddress).Succeeds()
	s.Dev.IsEmpty()
	s.Prod.HasConfigMaps("note")
}

func TestFirstApplyIsBoundToItsDataSource(t *testing.T) {
	s := theLab.Scenario(t)
	// On S3, state shows nothing of the data source until the run has ended.
	root := s.Root("addons", reads("dev"), currentContext, note).OnS3()
	s.Guard()

	s.Use(s.Prod)
	root.Apply().Refused("wrong-cluster")
	s.Use(s.Dev)
	root.Apply().Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}
