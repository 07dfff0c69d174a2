package world

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// The commands with which scripts check kubeconfigs, the trash and other files.

// `contexts [NAME...]` checks that kubectl sees just those contexts, each with its cluster and user.
func (w *world) contexts(args []string) {
	paths := filepath.SplitList(w.ts.Getenv("KUBECONFIG"))
	if len(paths) == 0 {
		paths = []string{filepath.Join(w.ts.Getenv("HOME"), ".kube", "config")}
	}
	config, err := (&clientcmd.ClientConfigLoadingRules{Precedence: paths}).Load()
	w.ts.Check(err)
	if got := slices.Sorted(maps.Keys(config.Contexts)); !slices.Equal(got, slices.Sorted(slices.Values(args))) {
		w.ts.Fatalf("the contexts are %v", got)
	}
	for name, context := range config.Contexts {
		if config.Clusters[context.Cluster] == nil || config.AuthInfos[context.AuthInfo] == nil {
			w.ts.Fatalf("%s has lost its cluster or its user", name)
		}
	}
}

// Entries returns what a kubeconfig file holds, in a form that ignores layout, order and
// the current context.
func Entries(path string) (string, error) {
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return "", err
	}
	text, err := clientcmd.Write(api.Config{Clusters: config.Clusters, Contexts: config.Contexts, AuthInfos: config.AuthInfos})
	return string(text), err
}

// `same FILE FILE` checks that two kubeconfigs hold the same entries.
func (w *world) same(args []string) {
	got, err := Entries(w.ts.MkAbs(args[0]))
	w.ts.Check(err)
	want, err := Entries(w.ts.MkAbs(args[1]))
	w.ts.Check(err)
	if got != want {
		w.ts.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

// `inert CODE COMMAND...` is `exits`, and nothing under $WORK may be written, even for a moment.
func (w *world) inert(args []string) { w.writesOnly(args) }

// writesOnly is `inert`, but for some files in $WORK.
func (w *world) writesOnly(args []string, names ...string) {
	before := w.stamps()
	w.exits(args)
	after := w.stamps()
	for _, name := range names {
		delete(after, filepath.Join(w.ts.Getenv("WORK"), name))
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(after))) {
		if after[path] != before[path] {
			w.ts.Fatalf("%s was written", path)
		}
	}
}

func (w *world) stamps() map[string]string {
	stamps := map[string]string{}
	w.ts.Check(filepath.WalkDir(w.ts.Getenv("WORK"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			stamps[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return stamps
}

// TrashIn lists the records in the trash of a home.
func TrashIn(home string) ([]string, error) {
	return filepath.Glob(filepath.Join(home, ".local", "state", "kguard", "trash", "*.json"))
}

// `trash COUNT` checks how many removals the trash holds, and that only their owner can read them.
func (w *world) trash(args []string) {
	files, err := TrashIn(w.ts.Getenv("HOME"))
	w.ts.Check(err)
	if strconv.Itoa(len(files)) != args[0] {
		w.ts.Fatalf("the trash holds %v", files)
	}
	for _, file := range files {
		for path, want := range map[string]fs.FileMode{file: 0o600, filepath.Dir(file): 0o700} {
			info, err := os.Stat(path)
			w.ts.Check(err)
			if info.Mode().Perm() != want {
				w.ts.Fatalf("%s has mode %v", path, info.Mode())
			}
		}
	}
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)

// `age-trash DAYS` makes all that is in the trash that old, by its files and by what they say.
func (w *world) ageTrash(args []string) {
	days, err := strconv.Atoi(args[0])
	w.ts.Check(err)
	then := time.Now().AddDate(0, 0, -days)
	files, err := TrashIn(w.ts.Getenv("HOME"))
	w.ts.Check(err)
	for _, file := range files {
		w.ts.Check(os.WriteFile(file, []byte(timestamp.ReplaceAllString(w.ts.ReadFile(file), then.Format(time.RFC3339))), 0o600))
		w.ts.Check(os.Chtimes(file, then, then))
	}
}
