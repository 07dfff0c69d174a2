package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kguard/internal/process"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

// Root implements verdict.Evidence.
func (e *Evidence) Root() (*verdict.Root, error) { return e.root() }

// Located returns the root that the evidence is about, unread, or nil if there is none.
func (e *Evidence) Located() (*terraform.Root, error) { return e.located() }

func (e *Evidence) locate() (*terraform.Root, error) {
	run := e.Caller.Run
	if hint := e.Settings.TFDir; hint != "" {
		dir, err := realPath(hint)
		if run != nil && !filepath.IsAbs(hint) {
			// It was typed where the run was started, and a local-exec may be anywhere.
			dir, err = realPath(filepath.Join(cmp.Or(run.Env.Get("PWD"), run.Dir), hint))
		}
		if err != nil || !terraform.IsRoot(dir) {
			return nil, fmt.Errorf("KGUARD_TF_DIR: %s is not a Terraform root", hint)
		}
		if run == nil || run.Dir != dir {
			return unknownIfFailed(terraform.OpenRoot(dir, e.userEnv()))
		}
	}
	switch {
	case e.Caller.Err != nil:
		return nil, &verdict.UnknownError{Err: e.Caller.Err}
	case run != nil:
		return unknownIfFailed(run.Root())
	case e.Dir != "" && terraform.IsRoot(e.Dir):
		dir, err := realPath(e.Dir)
		if err != nil {
			return nil, err
		}
		return unknownIfFailed(terraform.OpenRoot(dir, os.Environ()))
	}
	return nil, nil
}

func unknownIfFailed(root *terraform.Root, err error) (*terraform.Root, error) {
	if err != nil {
		return nil, &verdict.UnknownError{Err: err}
	}
	return root, nil
}

func realPath(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// userEnv is the environment in which the user would run Terraform in another
// root than the caller's. The plugin's own has the kubeconfig entry's additions.
func (e *Evidence) userEnv() process.Env {
	if run := e.Caller.Run; run != nil {
		return slices.Concat(run.Env, process.Env{"TF_DATA_DIR="})
	}
	own := process.Env(os.Environ())
	if client, err := e.Caller.Client.Env(); err == nil && len(client) > 0 {
		return slices.Concat(client, own.Prefixed("TF_"))
	}
	return own
}

func (e *Evidence) readRoot() (*verdict.Root, error) {
	located, err := e.located()
	if located == nil {
		return nil, err
	}
	root := &verdict.Root{Dir: located.Dir, Workspace: located.Workspace, Running: located.Run != nil}
	if located.StateFile == "" {
		return root, nil
	}
	state, err := terraform.ReadStateFile(e.ctx, located.StateFile)
	if err != nil && !errors.Is(err, terraform.ErrEncrypted) {
		return root, &verdict.UnknownError{Err: err}
	}
	root.Managed = state.Managed
	return root, nil
}
