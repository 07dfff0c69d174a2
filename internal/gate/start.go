package gate

import (
	"os"
	"os/exec"
	"syscall"

	"kguard/internal/process"
)

// AfterFlag has exec wait for its parent to end, and then collect.
const AfterFlag = "collect-after"

// start runs the command. Terraform takes a second interrupt for an order to drop all and risk
// its state, so a run takes this process's place, and no signal can reach it by two ways.
func (g *Gate) start(c command, isRun bool) (code int, err error) {
	if g.overlay == "" {
		return 0, c.become()
	}
	if err := g.leaveCollector(); err != nil {
		g.Note("warning: entries that the command writes will reach your kubeconfig only at the next kguard exec: %s", err)
	}
	if isRun {
		return 0, c.become()
	}
	return process.Supervise(c.argv, g.Collect)
}

// leaveCollector starts a process that collects when this one has ended, however it ends. It keeps stderr
// open until then, so that whoever reads the command's output finds the entries in place.
func (g *Gate) leaveCollector() error {
	self, err := process.Find(os.Getpid())
	if err != nil {
		return err
	}
	cmd := exec.Command(g.Self, "exec", "--"+AfterFlag, self.ID())
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", os.Stderr, &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// CollectAfter collects once the parent, which has that ID, has ended.
func (g *Gate) CollectAfter(id string) {
	if parent, err := process.Find(os.Getppid()); err == nil && parent.ID() == id {
		parent.Await()
	}
	g.Collect()
}
