package faults

import (
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kguard/e2e/world"
	"kguard/internal/process"
)

// wrapped is the plugin for dev, in front of bin/aws.
var wrapped = []string{"token", "--server", "https://" + devHost, "--", "aws", "eks", "get-token", "--cluster-name", "dev"}

// useProcess has the profile in use take its keys from a program.
func (h *home) useProcess(t *testing.T, program string) {
	h.write(t, "bin/keys", program)
	h.write(t, ".aws/config", "[profile process]\ncredential_process = "+h.path("bin/keys")+"\n")
	h.env = append(h.env, "AWS_PROFILE=process")
}

// heedInterrupts undoes what a shell does to a job in the background, which children would inherit.
func heedInterrupts() {
	if signal.Ignored(os.Interrupt) {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
}

func TestSignals(t *testing.T) {
	heedInterrupts()
	tests := map[string]func(*testing.T, home){}
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		// The signal goes to kguard alone, which must end its child.
		interrupt := func(t *testing.T, h home, code int, args ...string) {
			r := start(t, h.command(args...))
			child := h.child(t)
			must(t, r.Process.Signal(sig))
			r.expect(t, code, "")
			awaitEnd(t, child)
			must(t, os.Remove(h.path("child")))
		}
		tests["command "+sig.String()] = func(t *testing.T, h home) {
			h.write(t, "bin/aws", hangs)
			interrupt(t, h, 128+int(sig), wrapped...)
			must(t, os.Remove(h.path("bin/aws")))
			h.write(t, world.SignedLog, "")
			start(t, h.command(wrapped...)).expect(t, 0, world.TokenFor("dev"))
		}
		tests["credential_process "+sig.String()] = func(t *testing.T, h home) {
			h.useProcess(t, hangs)
			interrupt(t, h, 128+int(sig), devToken...)
		}
		// What was last read would let these go on, but the user has asked them to end.
		tests["pull "+sig.String()] = func(t *testing.T, h home) {
			h.write(t, "backend.tf", "terraform {\n  backend \"s3\" {}\n}\n")
			h.write(t, ".terraform/terraform.tfstate", `{"version":3,"backend":{"type":"s3","config":{"bucket":"b","key":"k"}}}`)
			h.write(t, "bin/terraform", "#!/bin/sh\ncat terraform.tfstate\n")
			start(t, h.shell(devToken...)).expect(t, 0, nativeToken)
			h.write(t, "bin/terraform", hangs)
			h.env = append(h.env, "XDG_RUNTIME_DIR="+t.TempDir()) // or that pass would spare the pull
			interrupt(t, h, -1, devToken...)
			interrupt(t, h, -1, "use")
			if contents(h.kubeconfigs[0]) != prodFile {
				t.Error("use went on")
			}
		}
		tests["stale lock "+sig.String()] = func(t *testing.T, h home) {
			h.write(t, "kubeconfig-1.lock", "")
			before, r := h.files(t), start(t, h.command("install"))
			until(t, "the new version is waiting", func() bool { return len(straysIn(h.files(t), before)) > 0 })
			must(t, r.Process.Signal(sig))
			if end := r.wait(t); end.code == 0 || !maps.Equal(h.files(t), before) {
				t.Errorf("files have changed, after %+v", end)
			}
		}
	}
	tests["pull killed"] = func(t *testing.T, h home) {
		h.write(t, "backend.tf", "terraform {\n  backend \"consul\" {}\n}\n")
		h.write(t, ".terraform/terraform.tfstate", `{"version":3,"backend":{"type":"consul","config":{"path":"p"}}}`)
		h.write(t, "bin/terraform", hangs)
		scratch := t.TempDir()
		h.env = append(h.env, "TF_WORKSPACE=other", "TMPDIR="+scratch)
		r := start(t, h.command(devToken...))
		pull := h.child(t)
		until(t, "the pull and its scratch directory are watched", func() bool {
			return len(slices.DeleteFunc(process.Matching(func(args []string) bool {
				return len(args) > 0 && args[0] == "/bin/sh" && slices.Contains(args, "kguard")
			}),
				func(p process.Process) bool { return p.Parent != r.Process.Pid })) == 2
		})
		must(t, r.Process.Kill())
		awaitEnd(t, pull)
		until(t, "the scratch directory has gone", func() bool {
			left, err := os.ReadDir(scratch)
			return err == nil && len(left) == 0
		})
	}
	tests["nohup"] = func(t *testing.T, h home) {
		h.write(t, "bin/aws", "#!/bin/sh\nkill -HUP $PPID $$\necho still here\n")
		cmd := h.shell(wrapped...)
		cmd.Args[2] = `trap "" HUP; ` + cmd.Args[2]
		start(t, cmd).expect(t, 0, "still here")
	}
	// The provider outlives Ctrl-C, and would take the plugin's death for "release gone".
	tests["helm"] = func(t *testing.T, h home) {
		h.run(t, "install")
		h.write(t, "backend.tf", "terraform {\n  backend \"s3\" {}\n}\n")
		h.write(t, ".terraform/terraform.tfstate", `{"version":3,"backend":{"type":"s3","config":{"bucket":"b","key":"k"}}}`)
		h.write(t, world.PullLog, "")
		h.write(t, "bucket/default", "")
		cmd := exec.Command("terraform", "apply", "--", "terraform-provider-helm")
		cmd.Dir, cmd.Env = h.dir, slices.Concat(h.env, []string{"BACKEND=hang"})
		cmd.SysProcAttr = &syscall.SysProcAttr{} // it makes a session itself
		r := start(t, cmd)
		until(t, "the pull has begun", func() bool { return contents(h.path(world.PullLog)) != "" })
		plugins := slices.DeleteFunc(process.Matching(func(args []string) bool { return process.Process{Args: args}.Name() == "kguard" }), func(p process.Process) bool {
			provider, _ := process.Find(p.Parent)
			return provider.Parent != r.Process.Pid
		})
		if len(plugins) != 1 {
			t.Fatalf("the provider has the plugins %v", plugins)
		}
		must(t, syscall.Kill(plugins[0].PID, syscall.SIGINT))
		if end := r.expect(t, 1, "plugin did not respond"); strings.Contains(end.stderr, "dropped from state") {
			t.Error("Helm saw a failure")
		}
		awaitEnd(t, plugins[0])
	}
	sideBySide(t, tests)
}

// shell runs kguard under a parent of its own, since a process that asks twice has had a 401.
func (h home) shell(args ...string) *exec.Cmd {
	cmd := exec.Command("sh", slices.Concat([]string{"-c", `kguard "$@"; exit $?`, "sh"}, args)...)
	cmd.Dir, cmd.Env = h.dir, h.env
	return cmd
}
