//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kguard/e2e/lab"
)

const wouldBeRefused = "would be refused"

func TestDaemonLosesNoEntryOfTheAWSCLIOrKubectl(t *testing.T) {
	s := theLab.Scenario(t)
	s.Guard()
	daemon := s.Daemon()
	arns := []string{s.Dev.ARN(), s.Prod.ARN()}
	contexts, users := []string{"dev", "prod"}, []string{s.Dev.ARN(), s.Prod.ARN()}

	for round := range 8 {
		byAWS, byKubectl := fmt.Sprint("aws", round), fmt.Sprint("kubectl", round)
		s.Run("aws", "eks", "update-kubeconfig", "--name", contexts[round%2], "--alias", byAWS).Succeeds()
		s.KubectlConfig("set-credentials", byKubectl, "--exec-api-version=client.authentication.k8s.io/v1beta1",
			"--exec-command=aws", "--exec-arg=eks,get-token,--cluster-name,prod")
		s.KubectlConfig("set-context", byKubectl, "--cluster", s.Prod.ARN(), "--user", byKubectl)
		contexts, users = append(contexts, byAWS, byKubectl), append(users, byKubectl)
	}

	daemon.AwaitGuarded()
	s.Kubeconfig().HasEntries(contexts, arns, users)
	for _, context := range []string{"aws7", "kubectl7"} {
		s.Run("env", "KGUARD_CLUSTER=dev", "kubectl", "--context", context, "get", "configmaps").Refused("wrong-cluster")
		s.Run("env", "KGUARD_CLUSTER=prod", "kubectl", "--context", context, "get", "configmaps").Succeeds()
	}
}

func TestDaemonWarnsOnceOfASwitchDuringAnApply(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", onCreate("kubectl get configmaps; "+pause("called", "switched")+
		"; kubectl create configmap stray; "+pause("refused", "resume"))).Manages(s.Dev)
	s.Guard()
	daemon := s.Daemon()

	run := root.Start("terraform", "apply", "-auto-approve")
	run.Await("called")
	provoke(s, daemon)
	daemon.HasLogged(0, wouldBeRefused)

	s.Use(s.Prod)
	awaitWarning(t, s, daemon)
	s.Write("switched", "")
	run.Await("refused")
	provoke(s, daemon)
	s.Write("resume", "")

	run.Wait().Succeeds().Says("kguard: refused (wrong-cluster)")
	daemon.Until("the warning left status", func() bool { return len(daemonStatus(t, s).Warnings) == 0 })
	daemon.HasLogged(1, wouldBeRefused)
	s.Prod.IsEmpty()
}

func TestDaemonWarnsOfAnApplyThatMakesNoPluginCall(t *testing.T) {
	t.Parallel()
	t.Run("local state", func(t *testing.T) {
		s := theLab.Scenario(t)
		warnsWithNoPluginCall(t, s, s.Root("infra", onCreate("~/step")))
	})
	// No file changes here when the run starts.
	t.Run("state on S3", func(t *testing.T) {
		s := theLab.Scenario(t)
		warnsWithNoPluginCall(t, s, s.Root("infra", onCreate("~/step")).OnS3())
	})
}

func warnsWithNoPluginCall(t *testing.T, s *lab.Scenario, root *lab.Stack) {
	s.Guard()
	root.Run("kguard", "pin", "dev").Succeeds()
	daemon := s.Daemon()
	s.Script("step", "kubectl get configmaps")
	root.Apply().Succeeds()

	s.Use(s.Prod)
	provoke(s, daemon)
	daemon.HasLogged(0, wouldBeRefused) // nothing is running

	s.Script("step", pause("applying", "resume"))
	run := root.Start("terraform", "apply", "-auto-approve", "-replace="+scriptAddress)
	run.Await("applying")
	awaitWarning(t, s, daemon)
	provoke(s, daemon)

	s.Use(s.Dev)
	daemon.Until("the warning left status", func() bool { return len(daemonStatus(t, s).Warnings) == 0 })
	s.Write("resume", "")
	run.Wait().Succeeds()
	daemon.HasLogged(1, wouldBeRefused)
}

// provoke changes the kubeconfig, and returns once the daemon has acted on that.
func provoke(s *lab.Scenario, daemon *lab.Daemon) {
	s.KubectlConfig("set-credentials", fmt.Sprint("user", len(s.Kubeconfig().AuthInfos)),
		"--exec-api-version=client.authentication.k8s.io/v1beta1", "--exec-command=true")
	daemon.AwaitGuarded()
}

// awaitWarning waits until the log and status say that the root infra would be refused prod.
func awaitWarning(t *testing.T, s *lab.Scenario, daemon *lab.Daemon) {
	t.Helper()
	daemon.AwaitLog(wouldBeRefused, s.Path("infra"), "prod")
	daemon.Until("status showed the warning", func() bool { return len(daemonStatus(t, s).Warnings) > 0 })
	got := daemonStatus(t, s)
	if w := got.Warnings[0]; !got.Running || len(got.Warnings) != 1 ||
		w.Root != s.Path("infra") || w.Context != "prod" || w.Reason != "wrong-cluster" || !strings.Contains(w.Summary, "dev") {
		t.Fatalf("status gives the daemon as %+v", got)
	}
	s.Run("kguard", "status").Succeeds().Says("daemon").Says(s.Path("infra") + ", and context prod would be refused (wrong-cluster)")
}

type daemonReport struct {
	Running  bool
	Last     struct{ Action string }
	Warnings []struct{ Root, Context, Reason, Summary string }
}

func daemonStatus(t *testing.T, s *lab.Scenario) daemonReport {
	t.Helper()
	var status struct{ Daemon daemonReport }
	if err := json.Unmarshal([]byte(s.Run("kguard", "status", "-o", "json").Succeeds().Output()), &status); err != nil {
		t.Fatal(err)
	}
	return status.Daemon
}
