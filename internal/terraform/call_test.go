package terraform

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// wrapper behaves as those of setup-terraform and setup-opentofu do, around a program that honours the log variables.
// With CHATTY it is one of the versions that also print the command and debug lines.
const wrapper = `#!/bin/sh
out='{"version":4,"serial":7,"lineage":"l","outputs":{"password":{"value":"hunter2"}},"resources":[]}'
[ -n "$CHATTY" ] && echo "[command]/opt/terraform-bin $*"
echo "$out"
[ -n "$CHATTY" ] && echo "::debug::stdout: $out%0A"
for log in $TF_LOG_PATH $TF_TEMP_LOG_PATH; do echo "$out" >>"$log"; done
if [ -z "$GITHUB_OUTPUT" ]; then
  printf '\n::set-output name=stdout::%s\n' "$out"
elif [ -e "$GITHUB_OUTPUT" ]; then
  printf 'stdout<<end\n%s\nend\n' "$out" >>"$GITHUB_OUTPUT"
else
  exit 1
fi
`

func TestAPullLeavesNothingInStepOutputsOrLogs(t *testing.T) {
	for _, chatty := range []string{"", "1"} {
		dir := t.TempDir()
		program, outputs := filepath.Join(dir, "terraform"), filepath.Join(dir, "outputs")
		if err := errors.Join(os.WriteFile(program, []byte(wrapper), 0o700), os.WriteFile(outputs, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		env := []string{"CHATTY=" + chatty, "GITHUB_OUTPUT=" + outputs, "TF_LOG_PATH=" + outputs, "TF_TEMP_LOG_PATH=" + outputs}
		root, err := OpenRoot(dir, env)
		if err != nil {
			t.Fatal(err)
		}

		state, err := root.Pull(t.Context(), program, time.Minute)
		if err != nil || state.Serial != 7 {
			t.Errorf("the pull gave serial %d, %v", state.Serial, err)
		}
		if leaked, _ := os.ReadFile(outputs); len(leaked) > 0 {
			t.Errorf("the pull left %s", leaked)
		}

		own := exec.Command(program, "state", "pull")
		own.Env = env[:2]
		err = own.Run()
		if kept, _ := os.ReadFile(outputs); err != nil || !strings.Contains(string(kept), "hunter2") {
			t.Errorf("the user's own command left %q, %v", kept, err)
		}
	}
}

func TestAFailedCallKeepsStderrOutOfItsMessage(t *testing.T) {
	call := Call{Program: "/bin/sh", Args: []string{"-c", "echo hunter2 >&2; exit 1"}}
	err := call.Run(t.Context(), func(io.Reader) error { return nil })
	failure, ok := errors.AsType[*CallError](err)
	if !ok || failure.Stderr != "hunter2\n" || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %#v", err)
	}
}

func TestOnlyCallStartsTerraform(t *testing.T) {
	// The others start the user's own command, a token command, kguard or the service manager.
	mayStart := []string{"internal/terraform/call.go", "internal/cli/exec.go", "internal/eks", "internal/gate", "internal/process", "packaging/service", "internal/token"}
	starts := regexp.MustCompile(`\b(exec\.(Command|Cmd)|os\.StartProcess|syscall\.(Fork)?Exec|process\.(Run|Become|Supervise)\b)`)
	product := os.DirFS("../..")
	for _, top := range []string{"cmd", "config", "daemon", "internal", "plugin"} {
		err := fs.WalkDir(product, top, func(path string, _ fs.DirEntry, err error) error {
			allowed := slices.Contains(mayStart, path) || slices.Contains(mayStart, filepath.Dir(path))
			if err != nil || allowed || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			code, err := fs.ReadFile(product, path)
			if starts.Match(code) {
				t.Errorf("%s starts a program; for Terraform, use Call", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
