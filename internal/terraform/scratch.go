package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"kguard/internal/process"
)

// scratch is a private directory for the time of one pull, made only if that needs it. What is in it can be secret.
type scratch struct {
	dir string
	// removed says that it need not be removed if this process is killed.
	removed func()
}

// inScratch gives a pull its deadline and its scratch directory.
func inScratch(ctx context.Context, timeout time.Duration, pull func(context.Context, *scratch) (State, error)) (State, error) {
	ctx, end := within(ctx, timeout)
	defer end() // last, since a signal that has come then ends the process
	s := scratch{removed: func() {}}
	defer func() {
		_ = os.RemoveAll(s.dir)
		s.removed()
	}()
	state, err := pull(ctx, &s)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s (the setting pull_timeout)", timeout)
	}
	return state, err
}

// subdir makes a directory in the scratch one.
func (s *scratch) subdir(name string) (dir string, err error) {
	if s.dir == "" {
		if s.dir, err = os.MkdirTemp("", "kguard-pull-"); err != nil {
			return "", err
		}
		s.removed = process.IfKilled(`rm -rf -- "$1"`, s.dir)
	}
	dir = filepath.Join(s.dir, name)
	return dir, os.MkdirAll(dir, 0o700)
}

// dataDirLike returns a data directory with the modules and providers of another, and this backend.
func (s *scratch) dataDirLike(other string, backend backendRecord) (string, error) {
	dir, err := s.subdir("data")
	if err != nil {
		return "", err
	}
	for _, name := range []string{"modules", "providers"} {
		if err := os.Symlink(filepath.Join(other, name), filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	return dir, backend.writeTo(dir)
}

// repeatedBlocks are, by backend, those that some versions record as an empty list where the code has none.
var repeatedBlocks = map[string]string{"kubernetes": "exec", "cos": "assume_role", "oss": "assume_role"}

// rootOf returns a root that has only this backend, and is initialised. init itself would
// download the providers that the state names, and can create the workspace.
func (s *scratch) rootOf(backend backendRecord, emptyBlock string) (string, error) {
	dataDir, err := s.subdir("root/.terraform")
	if err != nil {
		return "", err
	}
	code, err := json.Marshal(map[string]map[string]json.RawMessage{backend.Type: backend.Config})
	if err != nil {
		return "", err
	}
	dir := filepath.Dir(dataDir)
	if err := os.WriteFile(filepath.Join(dir, "main.tf.json"), fmt.Appendf(nil, `{"terraform":{"backend":%s}}`, code), 0o600); err != nil {
		return "", err
	}
	if emptyBlock != "" {
		backend.Config = maps.Clone(backend.Config)
		backend.Config[emptyBlock] = json.RawMessage("[]")
	}
	return dir, backend.writeTo(dataDir)
}
