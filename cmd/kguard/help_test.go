package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	commandList = regexp.MustCompile(`(?m)^.*Commands.*:\n((?:  .*\n)+)`)
	commandUse  = regexp.MustCompile("(?m)(?:^ +|`|: +)kguard ([a-z]+)")
)

// TestHelp follows the help from the top, as a reader would.
func TestHelp(t *testing.T) {
	texts := map[string]string{}
	var walk func(path ...string)
	walk = func(path ...string) {
		name := strings.Join(append([]string{"kguard"}, path...), " ")
		cmd := exec.Command("kguard", slices.Concat(path, []string{"--help"})...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s --help: %v", name, err)
		}
		texts[name] = string(out)
		for _, list := range commandList.FindAllStringSubmatch(string(out), -1) {
			for line := range strings.Lines(list[1]) {
				words := strings.Fields(line)
				if len(words) < 2 {
					t.Errorf("%s lists %q with no summary", name, line)
				}
				walk(slices.Concat(path, words[:1])...)
			}
		}
	}
	walk()

	for _, name := range []string{"token", "install", "uninstall", "status", "explain", "version"} {
		if texts["kguard "+name] == "" {
			t.Errorf("the help does not lead to %s", name)
		}
	}
	for name, text := range texts {
		about, usage, _ := strings.Cut(text, "Usage:")
		if strings.TrimSpace(about) == "" || !strings.Contains(usage, name) {
			t.Errorf("%s lacks a description or its usage:\n%s", name, text)
		}
		for _, use := range commandUse.FindAllStringSubmatch(text, -1) {
			if texts["kguard "+use[1]] == "" {
				t.Errorf("the help of %s names the command %q, which does not exist", name, use[1])
			}
		}
	}
}
