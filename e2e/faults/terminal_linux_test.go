package faults

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const ctrlC = "\x03"

// startInTerminal runs cmd in the foreground of a new terminal, and returns a way to type there.
func startInTerminal(t *testing.T, cmd *exec.Cmd) (r running, press func(keys string)) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _ = keyboard.Close() })
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	defer terminal.Close()
	cmd.Stdin, cmd.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return start(t, cmd), func(keys string) {
		_, err := keyboard.WriteString(keys)
		must(t, err)
	}
}

func TestCtrlC(t *testing.T) {
	heedInterrupts()
	sideBySide(t, map[string]func(*testing.T, home){
		"reaches a command once": func(t *testing.T, h home) {
			h.write(t, "bin/aws", `#!/bin/sh
trap 'echo INT >>got' INT
trap 'echo TERM >>got; exit 7' TERM
echo $$ >child
while :; do sleep 0.05; done
`)
			r, press := startInTerminal(t, h.command(wrapped...))
			h.child(t)
			// kguard is held back, or two signals so close together would count as one.
			must(t, r.Process.Signal(syscall.SIGSTOP))
			press(ctrlC)
			until(t, "the command has had Ctrl-C", func() bool { return exists(h.path("got")) })
			must(t, r.Process.Signal(syscall.SIGCONT))
			until(t, "kguard has had it too", func() bool {
				return strings.Contains(contents(fmt.Sprintf("/proc/%d/status", r.Process.Pid)), "ShdPnd:\t0000000000000000")
			})
			must(t, r.Process.Signal(syscall.SIGTERM))
			r.expect(t, 7, "")
			if got := contents(h.path("got")); got != "INT\nTERM\n" {
				t.Errorf("the command got %q", got)
			}
		},
		"ends an MFA prompt": func(t *testing.T, h home) {
			h.write(t, ".aws/config", "[profile mfa]\nsource_profile = default\n"+
				"role_arn = arn:aws:iam::111122223333:role/admin\nmfa_serial = arn:aws:iam::111122223333:mfa/tester\n")
			h.env = append(h.env, "AWS_PROFILE=mfa")
			prompt := func() (running, func(string)) {
				r, press := startInTerminal(t, h.command(devToken...))
				until(t, "it asks", func() bool { return strings.Contains(contents(r.Stderr.(*os.File).Name()), "MFA code") })
				return r, press
			}
			r, press := prompt()
			press(ctrlC)
			r.expect(t, -1, "")
			r, _ = prompt()
			must(t, r.Process.Signal(syscall.SIGTERM))
			r.expect(t, -1, "")
			r, press = prompt()
			press("123456\n")
			r.expect(t, 0, nativeToken)
		},
	})
}
