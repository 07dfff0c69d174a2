// Package limit owns the bounds on what kguard reads of a root, which may come from
// a repository that no one has read. Each is far above real use, and is in the manual.
package limit

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
)

// Size is a number of bytes.
type Size int64

func (s Size) String() string {
	switch {
	case s >= 1<<30:
		return fmt.Sprintf("%d GiB", s>>30)
	case s >= 1<<20:
		return fmt.Sprintf("%d MiB", s>>20)
	}
	return fmt.Sprintf("%d KiB", s>>10)
}

// The sizes.
const (
	State     Size = 2 << 30   // it is read as a stream
	StateText Size = 1 << 20   // a name or an attribute that is read; other strings may be of any length
	StateKept Size = 64 << 20  // all such text together
	Plan      Size = 256 << 20 // its JSON, a saved plan, and the changes in that
	Unpacked  Size = 8 << 30   // a saved plan, which holds two states
	Variable  Size = 1 << 20   // in a plan; a larger one is unknown
	File      Size = 16 << 20  // code, variables, the lock file and what init records
	Code      Size = 128 << 20 // the files of a root and its modules together
	Name      Size = 4 << 10   // of a workspace, or of a module with its callers
)

// The counts.
const (
	StateDepth = 10_000 // which the JSON decoder sets
	Endpoints  = 2_000  // of clusters in a state
	Providers  = 2_000  // configurations with Kubernetes objects in a state

	Depth       = 1_000     // of brackets and operators, in code, variables and plans
	FileWords   = 2_000_000 // words and signs, each of which costs HCL a hundred bytes and more
	CodeWords   = 10_000_000
	ModuleDepth = 100
	Calls       = 50_000    // of modules
	Blocks      = 2_000_000 // and locals, counted once for each call of their module
)

// Error is a limit that was passed. It follows a file's name in a sentence.
type Error string

func (e Error) Error() string { return "is past kguard's limit of " + string(e) }

// Past returns the error for a limit, which format words.
func Past[N Size | int](format string, most N) error { return Error(fmt.Sprintf(format, most)) }

// Passed reports whether err is from a limit.
func Passed(err error) bool {
	_, ok := errors.AsType[Error](err)
	return ok
}

// Open opens a regular file. A pipe or a device could block, never end, or
// take another reader's input.
func Open(path string) (*os.File, os.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	return f, info, err
}

// ReadFile reads a regular file of at most that size.
func ReadFile(path string, most Size) ([]byte, error) {
	f, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if Size(info.Size()) > most {
		return nil, fmt.Errorf("%s %w", path, Past("%s", most))
	}
	// Some files of the kernel's are regular, have no size, and block a reader or never end.
	return io.ReadAll(io.LimitReader(f, info.Size()))
}

// Archive checks a saved plan before any of it is unpacked. A member that gives
// more than its stated size fails to read.
func Archive(archive *zip.Reader) error {
	left := uint64(Unpacked)
	for _, f := range archive.File {
		switch size := f.UncompressedSize64; {
		case size > left:
			return Past("%s when unpacked", Unpacked)
		case size > uint64(Plan) && !strings.HasPrefix(f.Name, "tfstate"):
			return Past("%s for a part of it when unpacked", Plan)
		default:
			left -= size
		}
	}
	return nil
}

// Reader fails once r has given more than most.
func Reader(r io.Reader, most Size) io.Reader { return &reader{r: r, most: most} }

type reader struct {
	r          io.Reader
	read, most Size
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	if r.read += Size(n); r.read > r.most {
		return 0, Past("%s", r.most)
	}
	return n, err
}
