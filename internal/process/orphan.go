package process

import (
	"os"
	"os/exec"
	"syscall"
)

// IfKilled has a shell script run, with arg as $1, if this process ends before it calls cancel, even by SIGKILL.
// The shell waits on a pipe that only this process holds open. Where there is no shell, nothing is run.
func IfKilled(script, arg string) (cancel func()) {
	watched, held, err := os.Pipe()
	if err != nil {
		return func() {}
	}
	defer watched.Close()
	cmd := exec.Command("/bin/sh", "-c", "read _; "+script, "kguard", arg)
	cmd.Stdin, cmd.Dir, cmd.Env = watched, "/", []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that what ends this process's group spares it
	started := cmd.Start() == nil
	return func() {
		if started {
			_ = cmd.Process.Kill() // it only waits
			_ = cmd.Wait()
		}
		_ = held.Close()
	}
}
