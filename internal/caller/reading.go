package caller

import (
	"slices"
	"strings"

	"kguard/internal/process"
)

// A tool is a program whose reading commands are known by their arguments.
type tool struct {
	// name may be followed by a version. Under any other name, isPackage knows it by its main package.
	name      string
	isPackage func(string) bool
	// switches are the flags before a command that take no value. Its parser gives every other flag one.
	switches []string
	// reads are commands, and dryRuns those that write nothing with --dry-run.
	reads, dryRuns []string
	// quiet are flags of those that take no value, so that --dry-run can follow them.
	quiet []string
}

var kubectl = tool{
	name: "kubectl", isPackage: func(main string) bool { return main == "k8s.io/kubernetes/cmd/kubectl" },
	switches: []string{"--insecure-skip-tls-verify", "--match-server-version", "--disable-compression", "--warnings-as-errors"},
	reads: []string{
		"get", "describe", "logs", "top", "events", "explain", "diff", "wait", "version", "cluster-info", "api-resources", "api-versions",
		"auth can-i", "auth whoami", "rollout status", "rollout history", "apply view-last-applied", "__complete", "__completeNoDesc",
	},
	dryRuns: []string{
		"create", "apply", "delete", "patch", "replace", "run", "expose", "scale", "autoscale", "label", "annotate", "set",
		"taint", "drain", "cordon", "uncordon", "rollout undo", "auth reconcile",
	},
	quiet: []string{
		"-A", "--all-namespaces", "--all", "-R", "--recursive", "--force", "--force-conflicts", "--overwrite", "--server-side", "--prune",
		"--wait", "--now", "--ignore-not-found", "--ignore-daemonsets", "--delete-emptydir-data", "--save-config", "--validate",
	},
}

var helm = tool{
	name: "helm", isPackage: func(main string) bool {
		return strings.HasPrefix(main, "helm.sh/helm/v") && strings.HasSuffix(main, "/cmd/helm")
	},
	switches: []string{"--debug", "--kube-insecure-skip-tls-verify", "--no-color"},
	reads:    []string{"list", "ls", "status", "get", "history", "hist", "template", "lint", "show", "version", "__complete", "__completeNoDesc"},
	dryRuns:  []string{"install", "upgrade", "rollback", "uninstall", "delete", "del", "un"},
	quiet: []string{
		"-i", "--install", "--atomic", "--wait", "--wait-for-jobs", "--create-namespace", "--reuse-values", "--reset-values", "--force",
		"--no-hooks", "--cleanup-on-fail", "--dependency-update", "--devel", "--skip-crds", "--hide-secret", "--keep-history", "-g", "--generate-name",
	},
}

// OnlyReads reports whether the client is a kubectl or helm command that only reads. A wrapper
// between that and kguard counts as it does, and whatever Helm starts counts as Helm.
func (c Caller) OnlyReads() bool {
	var first *process.Process
	for p, err := c.Client, error(nil); err == nil && p.PID > 0 && c.Provider == nil; p, err = process.Find(p.Parent) {
		which := toolOf(p)
		if which == &helm {
			return helm.onlyReads(p.Args[1:]) && (first == nil || kubectl.onlyReads(first.Args[1:]))
		}
		if first == nil && which == &kubectl {
			first = new(p)
		}
	}
	return first != nil && kubectl.onlyReads(first.Args[1:])
}

// toolOf returns the tool that a process is, or nil. It opens the program only if its name does not tell.
func toolOf(p process.Process) *tool {
	if len(p.Args) == 0 {
		return nil
	}
	tools := []*tool{&helm, &kubectl}
	i := slices.IndexFunc(tools, func(t *tool) bool { return isNamed(p.Name(), t.name) })
	if i < 0 {
		main := process.MainPackage(p.Program())
		i = slices.IndexFunc(tools, func(t *tool) bool { return t.isPackage(main) })
		if i < 0 {
			return nil
		}
	}
	return tools[i]
}

func (t tool) onlyReads(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	words := t.command(args)
	among := func(commands []string) bool {
		return slices.ContainsFunc(commands, func(command string) bool {
			want := strings.Fields(command)
			return slices.Equal(words[:min(len(words), len(want))], want)
		})
	}
	return among(t.reads) || among(t.dryRuns) && t.isDryRun(args) && !slices.ContainsFunc(args, isRaw)
}

// isRaw reports whether an argument is --raw, with which kubectl ignores --dry-run and sends the request.
func isRaw(arg string) bool { return arg == "--raw" || strings.HasPrefix(arg, "--raw=") }

// wantsValue reports whether an argument is a flag that takes the next one for its value, unless it is a switch.
func wantsValue(arg string) bool {
	return !strings.Contains(arg, "=") && (strings.HasPrefix(arg, "--") || len(arg) == 2 && arg[0] == '-')
}

// command returns the words that are neither flags nor their values, as cobra does to find a command.
func (t tool) command(args []string) (words []string) {
	for i := 0; i < len(args); i++ {
		switch {
		case wantsValue(args[i]) && !slices.Contains(t.switches, args[i]):
			i++
		case args[i] != "" && args[i][0] != '-':
			words = append(words, args[i])
		}
	}
	return words
}

// isDryRun goes by the last --dry-run. One that could be another flag's value makes none.
func (t tool) isDryRun(args []string) (dry bool) {
	for i := 0; i < len(args); i++ {
		if name, value, _ := strings.Cut(args[i], "="); name == "--dry-run" {
			dry = args[i] == name || slices.Contains([]string{"client", "server", "true"}, value)
		} else if wantsValue(args[i]) && !slices.Contains(t.switches, args[i]) && !slices.Contains(t.quiet, args[i]) {
			i++
			if i < len(args) && strings.HasPrefix(args[i], "--dry-run") {
				dry = false
			}
		}
	}
	return dry
}
