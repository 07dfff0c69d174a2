package gate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/caller"
	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/kubeconfig"
	"kguard/internal/process"
	"kguard/internal/remedy"
	"kguard/internal/safefile"
)

// admitUnits has Terragrunt start each unit through exec. Only then does the unit have its code, backend and inputs.
func (g *Gate) admitUnits(ctx context.Context, argv []string, owner process.Process) error {
	if g.Cluster != "" || g.hooksAstray(ctx, argv) {
		if _, err := g.steerDir(ctx, owner); err != nil {
			return err
		}
	}
	bin, path := filepath.Join(g.Store.OverlaysDir(), owner.ID()+"-bin"), os.Getenv("PATH")
	shim := func(name, program string) (string, error) {
		script := "#!/bin/sh\nPATH=" + escape.Command(path) + "\nexec " + escape.Command(g.Self, "exec", "--", program) + ` "$@"` + "\n"
		file := filepath.Join(bin, name)
		return file, errors.Join(safefile.WritePrivate(file, []byte(script)), os.Chmod(file, 0o700))
	}
	// By default, and with a terraform_binary that is a name, Terragrunt looks on PATH.
	for _, name := range []string{"terraform", "tofu"} {
		if _, err := exec.LookPath(name); err == nil {
			if _, err := shim(name, name); err != nil {
				return err
			}
		}
	}
	if i, program := chosenProgram(argv); isWrapper(program) {
		// A shim would take the others off its PATH, and they are all that can judge what it starts.
		g.Note("warning: %s is not Terraform or OpenTofu, so a unit is judged only if it starts one of them from PATH", program)
	} else if program != "" {
		// Terragrunt labels each line of output with the file's name.
		file, err := shim(filepath.Join("chosen", filepath.Base(program)), program)
		if i > 0 {
			argv[i] = strings.TrimSuffix(argv[i], program) + file
		}
		if err := errors.Join(err, os.Setenv("TG_TF_PATH", file)); err != nil {
			return err
		}
	}
	return os.Setenv("PATH", bin+string(os.PathListSeparator)+path)
}

func isWrapper(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil && caller.Planned([]string{program}) == nil
}

// chosenProgram returns the program that Terragrunt is told to run, and which argument ends in it, if one does.
func chosenProgram(argv []string) (index int, program string) {
	for i, arg := range argv {
		if program, ok := strings.CutPrefix(arg, "--tf-path="); ok {
			return i, program
		} else if arg == "--tf-path" && i+1 < len(argv) {
			return i + 1, argv[i+1]
		}
	}
	return 0, cmp.Or(os.Getenv("TG_TF_PATH"), os.Getenv("TERRAGRUNT_TFPATH"))
}

// hooksAstray reports whether Terragrunt runs this one unit, whose cluster is not the current context's.
// It is steered no more often than that, since a unit may hand KUBECONFIG to a provider as one path.
func (g *Gate) hooksAstray(ctx context.Context, argv []string) bool {
	elsewhere := func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains([]string{"--all", "-a", "run-all", "--graph", "stack", "--working-dir", "--filter"}, name)
	}
	if slices.ContainsFunc(argv, elsewhere) {
		return false
	}
	ev := evidence.InDir(ctx, g.Setup, ".")
	c, err := remedy.Pick(ev, "")
	lists, listErr := ev.Kubeconfigs.Lists()
	if err != nil || listErr != nil {
		return false
	}
	return !slices.ContainsFunc(lists.Main.Contexts, func(context kubeconfig.Context) bool { return context.Current && cluster.Same(context.Cluster, c) })
}
