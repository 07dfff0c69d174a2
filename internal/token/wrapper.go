package token

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// MayBeWrapper reports whether a program is a script of the user's own, which
// could choose an identity by anything at all. The AWS CLI is a binary or Python.
func MayBeWrapper(program string) bool {
	path, err := exec.LookPath(program)
	if err != nil {
		return false
	}
	// These are scripts too, but only find the real program.
	if target, _ := filepath.EvalSymlinks(path); strings.HasPrefix(target, "/nix/store/") || filepath.Base(filepath.Dir(path)) == "shims" {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, 512)
	n, _ := f.Read(start)
	// Installers begin a Python script with a line of shell where its path is long.
	return bytes.HasPrefix(start[:n], []byte("#!")) && !bytes.Contains(start[:n], []byte("python"))
}
