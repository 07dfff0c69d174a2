package terraform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"kguard/internal/process"
)

// scratch is a private directory for the time of one pull or preflight, made only if that needs it. What is in it can be secret.
type scratch struct {
	dir string
	// removed says that it need not be removed if this process is killed.
	removed func()
}

// inScratch gives a pull its deadline and its scratch directory.
func inScratch(ctx context.Context, timeout time.Duration, pull func(context.Context, *scratch) (State, error)) (State, error) {
	ctx, end := within(ctx, timeout)
	defer end() // last, since a signal that has come then ends the process
	var s scratch
	defer s.remove()
	state, err := pull(ctx, &s)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s (the setting pull_timeout)", timeout)
	}
	return state, err
}

func (s *scratch) remove() {
	if s.dir != "" {
		_ = os.RemoveAll(s.dir) // or else the system's own clean-up has it
		s.removed()
	}
}

// subdir makes a directory in the scratch one.
func (s *scratch) subdir(name string) (dir string, err error) {
	if s.dir == "" {
		if s.dir, err = os.MkdirTemp("", "kguard-"); err != nil {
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
