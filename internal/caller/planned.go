package caller

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/process"
	"kguard/internal/store/safefile"
)

// Planned returns the run that this process would be if it became a command, or nil if that is no run.
func Planned(program string, argv []string) *Run {
	if !namedAsRun(filepath.Base(argv[0])) && !isRunPackage(process.MainPackage(program)) {
		return nil
	}
	r := &Run{Env: os.Environ()}
	r.Process, _ = process.Find(os.Getpid()) // without it, the run shares no pull with its plugins
	r.Args, r.Dir = argv, "."
	r.planned, _ = filepath.Abs(program)
	r.readArgs(argv[1:])
	for _, arg := range argv[1:] {
		if dir, ok := strings.CutPrefix(arg, "-chdir="); ok {
			r.Dir = dir
		}
	}
	if slices.ContainsFunc(argv[1:], func(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }) {
		r.Command = "help"
	}
	// Terraform says so itself if there is no such directory.
	r.Dir, _ = safefile.RealDir(r.Dir)
	return r
}

// Executable returns the path of the run's program.
func (r *Run) Executable() (string, error) {
	if r.planned != "" {
		return r.planned, nil
	}
	return r.Process.Executable()
}
