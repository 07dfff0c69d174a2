package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// imports returns what each of the program's own packages imports.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		if own, ok := strings.CutPrefix(words[0], "kguard/"); ok {
			all[own] = words[1:]
		}
	}
	return all
}

func TestImportsPointDownTheManualsTable(t *testing.T) {
	page, err := os.ReadFile("../../docs/development.md")
	if err != nil {
		t.Fatal(err)
	}
	code, _, _ := strings.Cut(string(page), "\n## The tests")
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllStringSubmatch(code, -1) {
		order = append(order, row[1])
	}
	all := imports(t)
	for _, name := range order {
		if all[name] == nil {
			t.Errorf("the table has %s, and the program does not", name)
		}
	}
	for name, imported := range all {
		row := slices.Index(order, name)
		if row < 0 {
			t.Errorf("the table lacks %s", name)
		}
		for _, other := range imported {
			if own, ok := strings.CutPrefix(other, "kguard/"); ok && slices.Index(order, own) < row {
				t.Errorf("%s imports %s, which is above it", name, own)
			}
		}
	}
}

func TestRulesDoNoIO(t *testing.T) {
	all := imports(t)
	for _, name := range []string{"internal/verdict", "internal/route", "internal/cluster"} {
		for _, other := range all[name] {
			if other == "os" || other == "os/exec" || other == "net/http" || other == "io/fs" {
				t.Errorf("%s imports %s", name, other)
			}
		}
	}
}

// A credential tool must read kubeconfigs and AWS credentials with the same code as everyone else.
func TestEachLibraryDoesItsJob(t *testing.T) {
	all := imports(t)
	for name, library := range map[string]string{
		"internal/kubeconfig": "k8s.io/client-go/tools/clientcmd",
		"daemon":              "github.com/fsnotify/fsnotify",
		"internal/eks":        "github.com/aws/aws-sdk-go-v2/service/eks",
		"config":              "github.com/spf13/viper",
	} {
		if !slices.Contains(all[name], library) {
			t.Errorf("%s does not import %s", name, library)
		}
	}
}

func TestReadersOfFilesDoNotDependOnAWS(t *testing.T) {
	for _, name := range []string{"config", "internal/terraform", "internal/kubeconfig"} {
		out, err := exec.Command("go", "list", "-deps", "kguard/"+name).Output()
		if err != nil {
			t.Fatal(err)
		}
		if aws := regexp.MustCompile(`(?m)^github\.com/aws/.*`).Find(out); aws != nil {
			t.Errorf("%s depends on %s", name, aws)
		}
	}
}

func TestReadersDoNotLinkAWS(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "kguard/internal/terraform", "kguard/internal/kubeconfig", "kguard/internal/probe").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range strings.Fields(string(out)) {
		if name == "kguard/internal/token" || strings.HasPrefix(name, "github.com/aws/aws-sdk-go-v2/service") {
			t.Errorf("they import %s", name)
		}
	}
}
