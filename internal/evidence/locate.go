package evidence

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kguard/config"
	"kguard/internal/caller"
	"kguard/internal/escape"
	"kguard/internal/process"
	"kguard/internal/store/safefile"
	"kguard/internal/terraform"
)

// unknownRoot says that a run or its root cannot be made out.
type unknownRoot struct{ error }

func (e *Evidence) locate(dir string) (*terraform.Root, error) {
	run := e.caller.Run
	if hint := e.Settings.TFDir; hint != "" {
		// It was typed where the run was started, and a local-exec may be anywhere.
		dir, err := realPath(e.shellDir(), hint)
		if err != nil || !terraform.IsRoot(dir) {
			return nil, fmt.Errorf("%s: %s is not a Terraform root", config.Source("tf_dir"), hint)
		}
		dir = terraform.RunDir(dir)
		if run == nil || run.Dir != dir {
			return unknownIfFailed(terraform.OpenRoot(dir, e.userEnv()))
		}
	}
	switch {
	case e.caller.Err != nil:
		return nil, unknownRoot{e.caller.Err}
	case run != nil:
		return unknownIfFailed(e.rootOf(run))
	case dir != "" && terraform.IsRoot(dir):
		dir, err := realPath(".", dir)
		if err != nil {
			return nil, err
		}
		return unknownIfFailed(terraform.OpenRoot(terraform.RunDir(dir), os.Environ()))
	}
	return nil, nil
}

// rootOf returns a run's root, with the workspace and backend that the run's first request found.
func (e *Evidence) rootOf(run *caller.Run) (*terraform.Root, error) {
	root, err := terraform.RootOf(run)
	if err != nil || run.PID == 0 {
		return root, err
	}
	root.Selection, err = e.Store.SelectOnce(run.ID(), root.RunSelection)
	return root, err
}

func unknownIfFailed(root *terraform.Root, err error) (*terraform.Root, error) {
	if err != nil {
		return nil, unknownRoot{err}
	}
	return root, nil
}

func realPath(base, path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return safefile.RealDir(path)
}

// shellDir is where the user's shell stands.
func (e *Evidence) shellDir() string {
	if run := e.caller.Run; run != nil {
		return cmp.Or(run.Env.Get("PWD"), run.Dir)
	}
	return "."
}

// shell returns the variables with which a command typed in the user's shell finds root.
func (e *Evidence) shell(root *terraform.Root) string {
	var prefix string
	if here, _ := realPath(e.shellDir(), "."); here != root.Home {
		prefix = "KGUARD_TF_DIR=" + escape.Command(root.Home) + " "
	}
	return prefix + selection(root)
}

// selection returns the variables by which a run has chosen its state.
func selection(root *terraform.Root) (prefix string) {
	for _, name := range []string{"TF_WORKSPACE", "TF_DATA_DIR"} {
		// The run may have been given them on its command line.
		if value := root.Env.Get(name); value != "" && root.Run != nil {
			prefix += name + "=" + escape.Command(value) + " "
		}
	}
	return prefix
}

// userEnv is the environment in which the user would run Terraform in another
// root than the caller's. The plugin's own has the kubeconfig entry's additions.
func (e *Evidence) userEnv() process.Env {
	if run := e.caller.Run; run != nil {
		return slices.Concat(run.Env, process.Env{"TF_DATA_DIR="})
	}
	own := process.Env(os.Environ())
	if client, err := e.caller.Client.Env(); err == nil && len(client) > 0 {
		return slices.Concat(client, own.Prefixed("TF_"))
	}
	return own
}

// runID identifies the run or, with no run, the client.
func (e *Evidence) runID() string {
	switch {
	case e.caller.Run != nil && e.caller.Run.PID != 0:
		return e.caller.Run.ID()
	case e.caller.Client.PID != 0:
		return e.caller.Client.ID()
	}
	return ""
}

// command returns the command line that runs the root's own program from where the user stands.
func (e *Evidence) command(r *reading) string {
	root := r.root
	words := []string{filepath.Base(e.binary(root, false))}
	here, _ := realPath(e.shellDir(), ".")
	switch {
	case root.Home != root.Dir:
		words = []string{"terragrunt", "--working-dir", root.Home}
	case here != root.Home:
		words = append(words, "-chdir="+root.Home)
	}
	return selection(root) + escape.Command(words...)
}
