package kubeconfig

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// An EKS cluster takes about 2.5 kB and 50 values, and nests 6 deep.
const (
	maxBytes  = 16 << 20 // also with every alias written out
	maxValues = 500_000  // likewise
	maxDepth  = 100
	// pipeWait allows for a command that decrypts a kubeconfig, as in --kubeconfig <(...).
	pipeWait = 30 * time.Second
)

var (
	errTooLarge = fmt.Errorf("is larger than the limit of %d MiB", maxBytes>>20)
	errExpands  = fmt.Errorf("%w once its aliases are written out", errTooLarge)
	errTooMany  = fmt.Errorf("has more than the limit of %d values", maxValues)
	errTooDeep  = fmt.Errorf("nests deeper than the limit of %d levels", maxDepth)
)

func readAll(path string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s %w", path, errTooLarge)
	}
	return data, err
}

// readWithin is os.ReadFile for a path that may be a device, or a pipe that never ends.
func readWithin(path string, wait time.Duration) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	// To open a pipe waits for its writer, and nothing can interrupt that.
	go func() {
		f, err := os.Open(path)
		if err == nil {
			data, err = readAll(path, f)
			_ = f.Close() // nothing was written
		}
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-time.After(wait):
		return nil, fmt.Errorf("%s did not end within the limit of %v", path, wait)
	}
}

// checkLimits bounds what clientcmd will make of data, which it copies once for every alias.
func checkLimits(data []byte) error {
	// The tree alone can take a hundred times the size of its text, so values are first counted by what parts them.
	marks := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", ": "} {
		marks += bytes.Count(data, []byte(mark))
	}
	if marks > maxValues {
		return errTooMany
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil && strings.Contains(err.Error(), "exceeded max depth") {
		return errTooDeep
	}
	// What does not parse here is for clientcmd to judge.
	return new(extent).add(&doc, 0)
}

// extent is how much of a tree has been seen, with its aliases written out.
type extent struct{ values, bytes int }

func (e *extent) add(n *yaml.Node, depth int) error {
	n = resolve(n)
	e.values++
	e.bytes += len(n.Value)
	switch {
	case depth > maxDepth:
		return errTooDeep
	case e.values > maxValues:
		return errTooMany
	case e.bytes > maxBytes:
		return errExpands
	}
	for _, c := range n.Content {
		if err := e.add(c, depth+1); err != nil {
			return err
		}
	}
	return nil
}
