//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

func TestTerragruntUnitsThatCreateClustersAtOnce(t *testing.T) {
	s := theLab.Scenario(t)
	code := func(unit string) string {
		return lab.EKSClusterWith("name = var.name") +
			onceCreated(pause(unit+".created", "resume")+"; kubectl -n $TF_VAR_namespace create configmap from-"+unit)
	}
	blueName, greenName := s.ClusterName("blue"), s.ClusterName("green")
	blueUnit, greenUnit := s.Unit("live/blue", blueName, code("blue")), s.Unit("live/green", greenName, code("green"))

	blueRun, greenRun := blueUnit.Start("terragrunt", "apply", "-auto-approve"), greenUnit.Start("terragrunt", "apply", "-auto-approve")
	blueRun.Await("blue.created")
	greenRun.Await("green.created")
	blue, green := s.CreatedCluster(blueName), s.CreatedCluster(greenName)
	s.AddContext(blue)
	s.AddContext(green) // the last writer decides the current context of both
	s.Guard()
	s.Write("resume", "")

	greenRun.Wait().Succeeds()
	blueRun.Wait().Fails().Says("kguard: refused")
	green.HasConfigMaps("from-green")
	blue.IsEmpty()

	// Commands typed in the unit's directory find the root in its cache.
	blueUnit.Run("kguard", "use").Succeeds()
	s.Run("kubectl", "config", "current-context").Says(blueName)
	blueUnit.Run("kguard", "status").Succeeds().Says("this root manages " + blueName)

	blueUnit.Run("kguard", "pin", "--add", greenName).Succeeds()
	s.Run("cat", "live/blue/.kguard.yaml").Succeeds().Says(green.ARN())
	s.Use(green)
	blueUnit.Apply().Succeeds()
	green.HasConfigMaps("from-green", "from-blue")
}
