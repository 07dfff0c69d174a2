// Package limit owns the bounds on what kguard reads of a root, which may come from
// a repository that no one has read. Each is far above real use, and is in the manual.
package limit

import (
	"archive/zip"
	"strings"

	"kguard/internal/safefile"
)

// The sizes.
const (
	State     safefile.Size = 2 << 30   // it is read as a stream
	StateText safefile.Size = 1 << 20   // a name or an attribute that is read; other strings may be of any length
	StateKept safefile.Size = 64 << 20  // all such text together
	Plan      safefile.Size = 256 << 20 // its JSON, a saved plan, and the changes in that
	Unpacked  safefile.Size = 8 << 30   // a saved plan, which holds two states
	Variable  safefile.Size = 1 << 20   // in a plan; a larger one is unknown
	File      safefile.Size = 16 << 20  // code, variables, the lock file and what init records
	Code      safefile.Size = 128 << 20 // the files of a root and its modules together
	Name      safefile.Size = 4 << 10   // of a workspace, or of a module with its callers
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

// Archive checks a saved plan before any of it is unpacked. A member that gives
// more than its stated size fails to read.
func Archive(archive *zip.Reader) error {
	left := uint64(Unpacked)
	for _, f := range archive.File {
		switch size := f.UncompressedSize64; {
		case size > left:
			return safefile.Past("%s when unpacked", Unpacked)
		case size > uint64(Plan) && !strings.HasPrefix(f.Name, "tfstate"):
			return safefile.Past("%s for a part of it when unpacked", Plan)
		default:
			left -= size
		}
	}
	return nil
}
