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

func TestReleasesBuiltBeforeKguardProveTheirClusterUntilAPinMovesThem(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", release)
	s.Use(s.Dev)
	root.Apply().Succeeds()
	s.Guard()

	s.Use(s.Prod)
	root.Apply().Refused("wrong-cluster")
	root.HasInState(releaseAddress)
	s.Prod.IsEmpty()

	s.Use(s.Dev)
	root.Apply().Succeeds().Says("No changes")

	root.Run("kguard", "pin", "prod").Succeeds()
	s.Use(s.Prod)
	root.Apply().Succeeds()
	s.Prod.HasRelease("app")
	s.Dev.HasRelease("app")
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

func TestClusterRecreatedBehindADataSourcePasses(t *testing.T) {
	s := theLab.Scenario(t)
	old := s.NewCluster("dev")
	root := s.Root("addons", reads(old.Name), currentContext, note)
	s.AddContext(old)
	s.Guard()
	root.Apply().Succeeds()

	old.Destroy()
	recreated := s.NewCluster("dev")
	s.AddContext(recreated)
	s.Guard()
	root.Apply().Succeeds()
	recreated.HasConfigMaps("note")
}

func TestBuiltStackThatReadsOnlyTheHubPasses(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", reads("prod"), currentContext, note)
	s.Use(s.Dev)
	root.Apply().Succeeds()
	s.Guard()

	root.Terraform("plan").Succeeds().Says("No changes")
	s.Use(s.Prod)
	root.Apply().Refused("wrong-cluster")
	s.Prod.IsEmpty()
}

func TestNewStackThatNamesDevAndReadsOnlyTheHubPasses(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("addons", reads("prod"), devContext, note)
	s.Guard()
	s.Use(s.Prod)

	root.Apply().Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}
