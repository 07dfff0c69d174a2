package caller

import (
	"fmt"
	"os/exec"
	"testing"

	"kguard/internal/process"
)

// below starts a shell under the name terraform, and returns the process that prints its ID.
func below(t *testing.T, env []string, script string) (pid int) {
	run := &exec.Cmd{Path: "/bin/sh", Args: []string{"terraform", "-c", script + "; :"}, Env: env, Dir: t.TempDir()}
	in, _ := run.StdinPipe()
	out, _ := run.StdoutPipe()
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = in.Close()
		_ = run.Wait()
	})
	if _, err := fmt.Fscan(out, &pid); err != nil {
		t.Fatal(err)
	}
	return pid
}

func TestAnEmptyEnvironmentIsTakenFromTheNearestHeir(t *testing.T) {
	const client = `/bin/sh -c "echo \$\$; read line"`
	for name, c := range map[string]struct {
		env          []string
		script, want string
	}{
		"the run shows its own":    {[]string{"TF_WORKSPACE=own"}, "TF_WORKSPACE=child " + client, "own"},
		"the run has none set":     {[]string{"HOME=/"}, "TF_WORKSPACE=child " + client, ""},
		"the run shows nothing":    {[]string{}, "TF_WORKSPACE=child " + client, "child"},
		"a script sets it further": {[]string{}, "TF_WORKSPACE=child /bin/sh -c 'TF_WORKSPACE=script " + client + "; :'", "child"},
	} {
		who := Find(below(t, c.env, c.script), false)
		if who.Run == nil {
			t.Errorf("%s: no run: %v", name, who.Err)
		} else if got := who.Run.Env.Get("TF_WORKSPACE"); got != c.want {
			t.Errorf("%s: the workspace is %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyAnHeirLendsItsOwnEnvironment(t *testing.T) {
	run := process.Process{PID: below(t, []string{}, "echo $$; read line")}
	if env, err := envOf(run, withSelf(run)); err != nil || len(env) == 0 {
		t.Errorf("a plugin below hidden processes got no environment: %v", err)
	}
	if env, err := envOf(run, nil); err != nil || len(env) > 0 {
		t.Errorf("an onlooker got %d variables: %v", len(env), err)
	}
}
