//go:build e2e

package e2e

import (
	"testing"

	"kguard/e2e/lab"
)

const oftenSweeping = "KGUARD_SWEEP_INTERVAL=200ms"

// awaitSweeps returns once a sweep that began after the call has been acted
// on. The first cluster may be pruned by one that was under way already.
func awaitSweeps(daemon *lab.Daemon, spare []*lab.Cluster) {
	for _, c := range spare {
		c.Destroy()
		daemon.AwaitPruned(c)
	}
}

func TestDestroyLeavesNoEntryAndRestoreBringsThemBack(t *testing.T) {
	s := theLab.Scenario(t)
	doomed, spare := s.NewCluster("doomed"), s.LightClusters("spare", 2)
	root := s.Root("infra", awsAuth, `
resource "terraform_data" "last" {
  depends_on = [aws_eks_cluster.this]
  provisioner "local-exec" {
    when    = destroy
    command = "`+pause("emptied", "deleted")+`"
  }
}`).Manages(doomed)
	// The ConfigMap goes first.
	root.Write("order_override.tf", `resource "kubernetes_config_map_v1" "aws_auth" { data = { after = terraform_data.last.id } }`)
	s.Guard()
	daemon := s.Daemon()
	s.AddContext(doomed)
	daemon.AwaitGuarded()
	root.Apply().Succeeds()

	// The cluster goes just before the aws provider deletes it, which would otherwise wait over a minute.
	run := root.Start("terraform", "destroy", "-auto-approve")
	run.Await("emptied")
	doomed.Destroy()
	s.Write("deleted", "")
	run.Wait().Succeeds().Says("3 destroyed")
	daemon.AwaitLog("pruned", doomed.Name)
	s.Run("kubectl", "get", "configmaps").Refused("no-such-host").Says("was pruned")
	s.Use(s.Dev)
	daemon.Until("the placeholder was gone", func() bool { return !s.Kubeconfig().Has("kguard-pruned") })
	s.Kubeconfig().HasOnly(s.Dev, s.Prod, spare[0], spare[1])
	s.Run("kubectl", "--context", "dev", "get", "configmaps").Succeeds()
	daemon.Until("status showed the prune", func() bool { return daemonStatus(t, s).Last.Action == "pruned" })

	s.Run("kguard", "restore", doomed.Name).Succeeds()
	daemon.Stop()
	awaitSweeps(s.Daemon(oftenSweeping), spare)
	s.Kubeconfig().HasOnly(s.Dev, s.Prod, doomed)
	s.Run("kubectl", "--context", doomed.Name, "get", "configmaps").Refused("no-such-host")
}

func TestStateRmRemovesNothing(t *testing.T) {
	s := theLab.Scenario(t)
	spare := s.LightClusters("spare", 2)
	root := s.Root("infra", onCreate("kubectl get configmaps")).Manages(s.Dev)
	s.Guard()
	daemon := s.Daemon(oftenSweeping)
	root.Apply().Succeeds()

	root.Terraform("state", "rm", clusterAddress).Succeeds()
	awaitSweeps(daemon, spare)
	// With no credentials to ask EKS, the endpoint alone speaks for the cluster.
	s.Run("env", "AWS_SHARED_CREDENTIALS_FILE="+s.Path("none"), "kguard", "prune", "--yes").Succeeds().Says("keep").Omits("suspect")
	s.Kubeconfig().HasOnly(s.Dev, s.Prod)
	s.Run("kubectl", "get", "configmaps").Succeeds()
}
