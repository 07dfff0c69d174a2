package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"kguard/internal/store/safefile"
)

// A node is a module at one place in the tree of calls.
type node struct {
	*module
	dir      string // as path.module gives it
	path     string // its address without keys, with a final dot unless it is the root
	children map[string]*node
}

// ErrNotInstalled ends the error for a module that init has yet to fetch.
var ErrNotInstalled = errors.New("is not installed: run terraform init")

type loader struct {
	config    *Config
	parsed    map[string]*module
	open      map[*module]bool
	installed map[string]string // a call's key to its directory
	calls     int
}

func (l *loader) load(dir, key string) (*node, error) {
	path := l.config.abs(dir)
	m := l.parsed[path]
	if m == nil {
		var err error
		if m, err = l.config.parseModule(path); err != nil {
			return nil, err
		}
		l.parsed[path] = m
	}
	if l.open[m] {
		return nil, fmt.Errorf("%s: the module calls itself", path)
	}
	l.open[m] = true
	defer delete(l.open, m)

	n := &node{module: m, dir: dir, children: map[string]*node{}}
	if key != "" {
		n.path = pathOf(key)
	}
	for _, call := range m.calls {
		child, err := l.loadCall(call, dir, strings.TrimPrefix(key+"."+call.labels[0], "."))
		if err != nil {
			return nil, err
		}
		n.children[call.labels[0]] = child
	}
	return n, nil
}

func pathOf(key string) string { return "module." + strings.ReplaceAll(key, ".", ".module.") + "." }

func (l *loader) loadCall(call *block, from, key string) (*node, error) {
	l.calls++
	if l.calls > maxInstances {
		l.config.watch.stop(call.header, errInstances)
	}
	if l.config.watch.stopped(call.header) {
		return nil, l.config.Err()
	}
	source, local := call.moduleSource()
	dir := filepath.Join(from, source)
	if !local {
		if err := l.readManifest(); err != nil {
			return nil, err
		}
		dir = l.installed[key]
	}
	if dir != "" {
		if n, err := l.load(dir, key); !errors.Is(err, fs.ErrNotExist) {
			return n, err
		}
	}
	if l.config.options.Partial {
		return &node{module: &module{absent: true}, path: pathOf(key)}, nil
	}
	return nil, fmt.Errorf("%s: module %q %w", place(call.header), key, ErrNotInstalled)
}

func (b *block) moduleSource() (source string, local bool) {
	source = strings.ReplaceAll(b.text("source"), `\`, "/")
	return source, strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

func (l *loader) readManifest() error {
	if l.installed != nil {
		return nil
	}
	l.installed = map[string]string{}
	dataDir := l.config.options.DataDir
	if dataDir == "" {
		dataDir = ".terraform"
	}
	path := l.config.abs(filepath.Join(dataDir, "modules", "modules.json"))
	l.config.files[path] = true
	src, err := safefile.ReadFile(path, maxCode)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	if json.Unmarshal(src, &manifest) != nil {
		return fmt.Errorf("%s is damaged: run terraform init", path)
	}
	for _, m := range manifest.Modules {
		l.installed[m.Key] = m.Dir
	}
	return nil
}

// abs resolves a path as the run does, from the root.
func (c *Config) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	// The system takes ".." from where a linked root really is.
	if strings.HasPrefix(path, "..") {
		if dir, err := filepath.EvalSymlinks(c.options.Dir); err == nil {
			return filepath.Join(dir, path)
		}
	}
	return filepath.Join(c.options.Dir, path)
}
