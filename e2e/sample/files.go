// Package sample owns the kubeconfigs that the tests of several packages edit. It writes
// them as people do, and checks what an edit left behind.
package sample

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Pieces of kubeconfigs.
const (
	BOM           = "\ufeff"
	ExecBeta      = "apiVersion: client.authentication.k8s.io/v1beta1"
	NeighbourUser = "- name: other # keep\n  user: {token: s3cret, unknown: 0755}\n"
	NeighbourOnly = "users:\n" + NeighbourUser
	LateUser      = "- name: late\n  user: {token: l}\n"
)

const HandKept = `# my clusters
apiVersion: v1
clusters: []

# people
users:
- name: a # work
  user:
    exec:
      ` + ExecBeta + `
      command: "aws" # v2
      args:
      - eks
      # why
      - 'on'
      env: null

- name: b
  user:
    token: t
`

const Personal = `# mine
apiVersion: v1
kind: Config
preferences: {}
`

const Team = `# the team's
apiVersion: v1
kind: Config
current-context: prod # careful
clusters:
- name: dev
  cluster: &shared
    server: https://old # rebuilt often
    certificate-authority: ca.pem
    proxy-url: http://proxy
- name: prod # the real one
  cluster: *shared
contexts:
- name: "on"
  context: {cluster: dev, user: dev}
- name: prod
  context: {cluster: prod, user: prod}
users:
- name: dev # for everyone
  user: &login
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: login
- name: prod
  user: *login
`

func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func NoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func Save(t *testing.T, text string, mode fs.FileMode) string {
	path := filepath.Join(t.TempDir(), "config")
	NoError(t, os.WriteFile(path, []byte(text), mode))
	NoError(t, os.Chmod(path, mode))
	return path
}

// OnlyFile returns the contents of path, and fails if a lock or a temporary file lies beside it.
func OnlyFile(t *testing.T, path string) string {
	t.Helper()
	if entries := Must(os.ReadDir(filepath.Dir(path))); len(entries) != 1 {
		t.Errorf("want one file, got %v", entries)
	}
	return string(Must(os.ReadFile(path)))
}

// ListOf saves a KUBECONFIG list, after a file that does not exist.
func ListOf(t *testing.T, texts ...string) []string {
	paths := []string{filepath.Join(t.TempDir(), "missing", "config")}
	for _, text := range texts {
		paths = append(paths, Save(t, text, 0o600))
	}
	return paths
}

func WantText(t *testing.T, path, want string) {
	t.Helper()
	if got := OnlyFile(t, path); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func WantComments(t *testing.T, path, original string) {
	t.Helper()
	got := OnlyFile(t, path)
	for line := range strings.Lines(original) {
		if _, comment, ok := strings.Cut(line, "#"); ok && !strings.Contains(got, "#"+comment) {
			t.Errorf("lost #%s from\n%s", comment, got)
		}
	}
}
