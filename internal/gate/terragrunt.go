package gate

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/caller"
	"kguard/internal/escape"
	"kguard/internal/shim"
	"kguard/internal/store/safefile"
)

// shimChosenProgram has Terragrunt start the program that it is told to use through exec, if the shims on PATH would not.
// It changes the argument that names that program, if one does.
func (g *Gate) shimChosenProgram(argv []string) error {
	i, program := chosenProgram(argv)
	path, err := exec.LookPath(program)
	if program == "" || err != nil || slices.Contains(shim.Names, program) || shim.Is(path) {
		return nil // Terragrunt says so itself if there is no such program
	}
	if caller.Planned(path, []string{program}) == nil {
		g.Note("warning: %s is not Terraform or OpenTofu, so a unit is judged only if it starts one of them from PATH", program)
		return nil
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	// Terragrunt labels each line of output with the file's name.
	script := filepath.Join(g.shimDir(g.Self, path), filepath.Base(program))
	if err := safefile.WriteProgram(script, []byte("#!/bin/sh\nexec "+escape.Command(g.Self, "exec", "--", path)+` "$@"`+"\n")); err != nil {
		return err
	}
	if i > 0 {
		argv[i] = strings.TrimSuffix(argv[i], program) + script
	}
	return os.Setenv("TG_TF_PATH", script)
}

// chosenProgram returns the program that Terragrunt is told to run, and which argument ends in it, if one does.
func chosenProgram(argv []string) (index int, program string) {
	for i, arg := range argv {
		flag, value, inline := strings.Cut(arg, "=")
		switch {
		case flag != "--tf-path" && flag != "-tf-path":
		case inline:
			return i, value
		case i+1 < len(argv):
			return i + 1, argv[i+1]
		}
	}
	return 0, cmp.Or(os.Getenv("TG_TF_PATH"), os.Getenv("TERRAGRUNT_TFPATH"))
}
