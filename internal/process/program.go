package process

import (
	"bytes"
	"io"
)

// MainPackage returns the import path of a Go program, or "" for any other. It reads only
// the headers and a few bytes, so there is nothing for a cache to save.
//
// debug/buildinfo is not used: it takes an empty TLS segment at address 0, which
// conda-forge's builds have, to cover every address, and so rejects them.
func MainPackage(program string) string {
	_, rest, _ := bytes.Cut(buildRecord(program), []byte("path\t"))
	path, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(path)
}

// startOf reads enough of a build record for its header, Go's version and its first line.
func startOf(record io.Reader) []byte {
	start, _ := io.ReadAll(io.LimitReader(record, 512)) // a record that is cut names no package
	return start
}
