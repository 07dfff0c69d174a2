package world

import (
	"encoding/base64"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/client-go/tools/clientcmd/api"
)

// The commands with which scripts check what kguard lets out.

// `nowhere TEXT PATH...` checks that no file at or below the paths has the text, plainly or
// in base64. Each path must have a file. !NAME leaves out the directories of that name.
func (w *world) nowhere(args []string) {
	forms := []string{args[0]}
	for shift := range 3 {
		// Whole groups of three bytes encode alike wherever the text stands.
		rest := args[0][shift:]
		groups := []byte(rest[:len(rest)/3*3])
		forms = append(forms, base64.StdEncoding.EncodeToString(groups), base64.URLEncoding.EncodeToString(groups))
	}
	for _, top := range args[1:] {
		if strings.HasPrefix(top, "!") {
			continue
		}
		files := 0
		w.ts.Check(filepath.WalkDir(w.ts.MkAbs(top), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if slices.Contains(args, "!"+entry.Name()) {
				return fs.SkipDir
			}
			if entry.Type().IsRegular() {
				files++
				for line := range strings.Lines(w.ts.ReadFile(path)) {
					if slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(line, form) }) {
						w.ts.Fatalf("%s has the secret: %s", path, line)
					}
				}
			}
			return nil
		}))
		if files == 0 {
			w.ts.Fatalf("%s has no file to search", top)
		}
	}
}

// `printable FILE` checks that the file is UTF-8, with no control character but line breaks.
func (w *world) printable(args []string) {
	for line := range strings.Lines(w.ts.ReadFile(args[0])) {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r != '\n' && !strconv.IsGraphic(r) }) {
			w.ts.Fatalf("%s would steer a terminal: %q", args[0], line)
		}
	}
}

// `unescape NAME TEXT` sets a variable to a text with Go's escapes.
func (w *world) unescape(args []string) {
	value, err := strconv.Unquote(`"` + args[1] + `"`)
	w.ts.Check(err)
	w.ts.Setenv(args[0], value)
}

// `rename-context OLD NEW` is kubectl config rename-context.
func (w *world) renameContext(args []string) {
	w.editKubeconfig(func(config *api.Config) {
		config.Contexts[args[1]] = config.Contexts[args[0]]
		delete(config.Contexts, args[0])
	})
}
