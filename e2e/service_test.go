//go:build e2e

package e2e

import (
	"os/exec"
	"testing"
)

// systemd-analyze reads the unit as systemd would, and needs no systemd running.
func TestServiceUnitPassesVerification(t *testing.T) {
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Fatalf("install the package systemd: %v", err)
	}
	for name, c := range map[string]struct{ dir, kubeconfig string }{
		"plain": {"tools", "config"},
		"odd":   {"my tools/100%h & $x ${y} é", "a b %h & $x ${y} \"it's\" é\nUser=x\\"},
	} {
		t.Run(name, func(t *testing.T) {
			s := theLab.Scenario(t)
			s.Script(c.dir+"/systemctl", "exit 0")
			s.Run("sh", "-c", `cp "$(command -v kguard)" "$0"`, c.dir).Succeeds()
			s.Run("PATH="+s.Path(c.dir), "KUBECONFIG="+c.kubeconfig, "kguard", "service", "install").Succeeds()

			// A line that systemd ignores gets a warning, and leaves the exit code at 0.
			unit := s.Path(".config/systemd/user/kguard.service")
			s.Run(analyze, "--user", "verify", unit).Succeeds().Omits("kguard.service")
			s.Run("SYSTEMD_LOG_LEVEL=debug", analyze, "--user", "verify", unit).Succeeds().
				Says("Environment: PATH=" + s.Path(c.dir)).
				Says("Environment: KUBECONFIG=" + s.Path(c.kubeconfig))

			// So it was this very file that systemd found.
			s.Run("rm", c.dir+"/kguard").Succeeds()
			s.Run(analyze, "--user", "verify", unit).Fails().Says(s.Path(c.dir+"/kguard") + " is not executable")
		})
	}
}
