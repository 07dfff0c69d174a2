//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

func TestApplyThatCreatesAClusterIsStoppedBeforeProd(t *testing.T) {
	s := theLab.Scenario(t)
	name := s.ClusterName("new")
	root := s.Root("infra", lab.EKSCluster(name), awsAuth)
	s.Guard()
	s.Use(s.Prod)

	root.Apply().Refused("wrong-cluster").Says(remedySwitch)
	s.Prod.IsEmpty()
	root.HasInState(clusterAddress)

	created := s.CreatedCluster(name)
	root.Run("kguard", "use").Succeeds()
	root.Apply().Succeeds()
	created.HasConfigMaps("aws-auth")
	// The entry that kguard added is guarded.
	s.Run("env", "KGUARD_CLUSTER=prod", "kubectl", "get", "configmaps").Refused("wrong-cluster")
	s.Prod.IsEmpty()
}

func TestDestroyedClusterAsCurrentContext(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", currentContext, note).PinnedTo(s.Dev)
	old := s.NewCluster("old")
	s.AddContext(old)
	s.Guard()
	s.Run("kubectl", "get", "configmaps").Succeeds()

	old.Destroy()
	s.Run("kubectl", "get", "configmaps").Refused("no-such-host")
	root.Apply().Refused("no-such-host")
	s.Dev.IsEmpty()

	s.Use(s.Dev)
	root.Apply().Succeeds()
	s.Dev.HasConfigMaps("note")
}

func TestSelectedWorkspaceDecides(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", awsAuth).ManagesByWorkspace(s.Dev, s.Prod)
	s.Guard()
	s.Use(s.Prod)

	root.Terraform("workspace", "select", "dev").Succeeds()
	root.Apply().Refused("wrong-cluster").Says(remedySwitch)
	s.Prod.IsEmpty()

	s.Setenv("TF_WORKSPACE", "prod")
	root.Apply().Succeeds()
	s.Prod.HasConfigMaps("aws-auth")
	s.Dev.IsEmpty()
}

func TestChdirNamesTheRoot(t *testing.T) {
	s := theLab.Scenario(t)
	s.Root("dev", currentContext, note).PinnedTo(s.Dev)
	prodRoot := s.Root("prod").PinnedTo(s.Prod)
	s.Guard()

	s.Use(s.Prod)
	prodRoot.Run("terraform", "-chdir=../dev", "apply", "-auto-approve").Refused("wrong-cluster")
	s.Use(s.Dev)
	prodRoot.Run("terraform", "-chdir=../dev", "apply", "-auto-approve").Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}

func TestWarnModeSaysItAndLetsTerraformThrough(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", currentContext, note).PinnedTo(s.Dev)
	s.Guard()
	s.Use(s.Prod)
	s.Setenv("KGUARD_MODE", "warn")

	root.Apply().Succeeds().Says("wrong-cluster")
	s.Prod.HasConfigMaps("note")
	s.Run("kguard", "explain").Succeeds().Says("wrong-cluster")
}
