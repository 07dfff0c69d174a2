// Command extras writes the files that are shipped beside the binary: the user
// unit, the man page and the completions. It asks a built kguard for their text,
// so that kguard itself carries no generator.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"kguard/packaging"
)

// program is the path of a kguard.
type program string

func (p program) output(args ...string) ([]byte, error) {
	cmd := exec.Command(string(p), args...)
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: extras KGUARD DIRECTORY")
		os.Exit(2)
	}
	if err := write(program(os.Args[1]), os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "extras:", err)
		os.Exit(1)
	}
}

func write(kguard program, dir string) error {
	completion := func(shell string) func() ([]byte, error) {
		return func() ([]byte, error) { return kguard.output("completion", shell) }
	}
	for name, produce := range map[string]func() ([]byte, error){
		packaging.UnitName:        packaging.Daemon{Program: "/usr/bin/kguard"}.Unit,
		"kguard.1":                kguard.manual,
		"completions/kguard.bash": completion("bash"),
		"completions/kguard.zsh":  completion("zsh"),
		"completions/kguard.fish": completion("fish"),
	} {
		content, err := produce()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
