package token

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kguard/internal/token/issuer"
)

const entryBody = "# A licence.\nimport sys\nimport awscli.clidriver\n\ndef main():\n    return awscli.clidriver.main()\n\nif __name__ == \"__main__\":\n    sys.exit(main())\n"

func writeProgram(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func link(t *testing.T, target, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnlyTheEntryScriptIsTheAWSCLI(t *testing.T) {
	const python = "#!/usr/bin/python3\n"
	for name, c := range map[string]struct {
		script  string
		wrapper bool
	}{
		"a distribution's":    {"#! /usr/bin/python3 -sP\n" + entryBody, false},
		"a virtual env's":     {"#!/opt/awscli/libexec/bin/python3.13\n" + entryBody, false},
		"pip's long path":     {"#!/bin/sh\n'''exec' \"/a b/bin/python\" \"$0\" \"$@\"\n' '''\n" + entryBody, false},
		"conda's long path":   {"#!/bin/sh\n'''exec' /a/bin/python \"$0\" \"$@\" #'''\n" + entryBody, false},
		"an entry point":      {python + "import sys\nfrom awscli.clidriver import main\nsys.exit(main())\n", false},
		"one more statement":  {python + "import os\nos.environ['AWS_PROFILE'] = os.environ['TEAM']\n" + entryBody, true},
		"one far down":        {python + entryBody + strings.Repeat("#\n", 4096) + "import team\n", true},
		"python from PATH":    {"#!/usr/bin/env python3\n" + entryBody, true},
		"python -m awscli":    {"#!/bin/sh\nexec python -m awscli \"$@\"\n", true},
		"a shell line before": {"#!/bin/sh\n. ./.env\n'''exec' /a/bin/python \"$0\" \"$@\" #'''\n" + entryBody, true},
		"a shim":              {"#!/usr/bin/env bash\nexec asdf exec aws \"$@\"\n", true},
		"no CLI":              {python + "import os\n", true},
	} {
		path := writeProgram(t, filepath.Join(t.TempDir(), "aws"), c.script)
		if MayBeWrapper(path) != c.wrapper || MayBeWrapper(link(t, path, "aws")) != c.wrapper {
			t.Errorf("%s: want %t", name, c.wrapper)
		}
	}
}

func TestOnlyTheBundlesBinaryIsTheAWSCLI(t *testing.T) {
	t.Chdir(t.TempDir())
	binary := func(path string) string {
		path, _ = filepath.Abs(path) // the write reports it
		return link(t, writeProgram(t, path, "\x7fELF"), "aws")
	}
	writeProgram(t, "dist/awscli/data/cli.json", "{}")
	if MayBeWrapper(binary("dist/aws")) {
		t.Error("the bundle is not known")
	}
	for _, path := range []string{"bin/aws", "bin/mise", "dist/mise"} {
		if !MayBeWrapper(binary(path)) {
			t.Errorf("%s is taken for the CLI", path)
		}
	}
}

func TestPackagedCLI(t *testing.T) {
	store := "/nix/store/" + strings.Repeat("a", 32)
	for _, c := range []struct {
		path, target string
		want         bool
	}{
		{"/snap/bin/aws", "/usr/bin/snap", true},
		{"/snap/bin/aws", "/usr/bin/mise", false},
		{"/run/bin/aws", store + "-awscli2-2.27.2/bin/aws", true},
		{"/run/bin/aws", store + "-awscli-wrapper/bin/aws", false},
		{"/run/bin/aws", store + "-aws/bin/aws", false},
	} {
		if isPackagedCLI(c.path, c.target) != c.want {
			t.Errorf("%s: want %t", c.target, c.want)
		}
	}
}

func TestAuthenticatorIsKnownByItsModule(t *testing.T) {
	const name = "aws-iam-authenticator"
	dir := t.TempDir()
	writeProgram(t, filepath.Join(dir, "go.mod"), "module sigs.k8s.io/"+name+"\n")
	writeProgram(t, filepath.Join(dir, "cmd", name, "main.go"), "package main\nfunc main() {}\n")
	if out, err := exec.Command("go", "build", "-C", dir, "./cmd/"+name).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !runsKnownSigner(issuer.Read([]string{filepath.Join(dir, name), "token", "-i", "dev"}, nil)) {
		t.Error("the authenticator is not known, so its tokens would not be cached")
	}
	other, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if !MayBeWrapper(link(t, other, name)) {
		t.Error("a link to another program is taken for it")
	}
}
