package caller

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kguard/internal/process"
)

// The main packages of the programs that make a run.
const (
	terraformPackage = "github.com/hashicorp/terraform"
	tofuPackage      = "github.com/opentofu/opentofu/cmd/tofu"
)

var versionSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-_.]?v?\d[\w.+-]*$`) })

// isNamed reports whether a name is a program's, also with a version as Atlantis and tfswitch add it.
func isNamed(name, program string) bool {
	rest, ok := strings.CutPrefix(name, program)
	return ok && (rest == "" || versionSuffix().MatchString(rest))
}

// namedAsRun allows for the "-bin" of the GitHub Actions wrappers.
func namedAsRun(name string) bool {
	return slices.ContainsFunc([]string{"terraform", "tofu", "opentofu"}, func(program string) bool { return name == program+"-bin" || isNamed(name, program) })
}

// mayBeRun needs only a command line, so that the program of a shell or a terminal is never opened.
func mayBeRun(args []string) bool {
	if len(args) == 0 {
		return false
	}
	var r Run
	r.readArgs(args[1:])
	return r.UsesProviders() || namedAsRun(process.Process{Args: args}.Name())
}

func isRun(p process.Process) bool {
	if namedAsRun(p.Name()) {
		return true
	}
	if !mayBeRun(p.Args) {
		return false
	}
	return isRunPackage(process.MainPackage(p.Program()))
}

func isRunPackage(main string) bool { return main == terraformPackage || main == tofuPackage }

// IsTofu reports whether the run's program is OpenTofu.
func (r *Run) IsTofu() bool {
	main := process.MainPackage(cmp.Or(r.planned, r.Program()))
	return main == tofuPackage || main != terraformPackage && strings.Contains(r.Name(), "tofu")
}
