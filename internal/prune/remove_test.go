package prune

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"pgregory.net/rapid"

	"kguard/e2e/sample"
	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
	"kguard/internal/kubeconfig/guard"
	"kguard/internal/store"
)

var dead = cluster.Cluster{Server: "https://dead"}

const deadAndLive = `# mine
clusters:
# about dead
- name: dead # old
  cluster:
    server: https://dead
    unknown: 0755
# about live
- name: live
  cluster:
    server: https://live
contexts:
- name: admin
  context: {cluster: dead, user: admin}
- name: view
  context: {cluster: dead, user: shared}
- name: live
  context: {cluster: live, user: shared}
current-context: admin
users:
- name: shared
  user: {token: s}
- name: admin
  user:
    exec:
      ` + sample.ExecBeta + `
      command: ./login
`

const liveAlone = `# mine
clusters:
# about live
- name: live
  cluster:
    server: https://live
contexts:
- name: live
  context: {cluster: live, user: shared}
current-context: ""
users:
- name: shared
  user: {token: s}
`

const guardPath = "/usr/bin/kguard"

// batchOf removes clusters, each of which has its name for a host.
func batchOf(paths, others []string, clusters ...string) *batch {
	b := &batch{paths: paths, others: others, kguard: guardPath, trash: func([]store.Removal) error { return nil }}
	for _, name := range clusters {
		b.add(findingOf(name, Remove))
	}
	return b
}

func findingOf(name string, action Action) Finding {
	return Finding{ClusterEntry: kubeconfig.ClusterEntry{Name: name, Cluster: cluster.Cluster{Server: "https://" + name}}, Action: action}
}

// editNext makes a batch's next edit.
func editNext(b *batch) {
	steps := b.remaining()
	b.edit(dueIn(steps[0].path, steps))
}

func remove(paths, others []string, name string, c cluster.Cluster, keep func([]kubeconfig.Entry) error) ([]kubeconfig.Entry, error) {
	b := batchOf(paths, others, name)
	b.items[0].Cluster = c
	b.trash = func(records []store.Removal) error { return keep(records[0].Entries) }
	b.run()
	return b.items[0].Removed, b.items[0].Err
}

// meaning is what a file means, with a placeholder as the current context pruned-NAME and no more.
func meaning(text string) *clientcmdapi.Config {
	f := kubeconfig.File{Config: sample.Must(clientcmd.Load([]byte(text)))}
	if f.Config.CurrentContext == kubeconfig.Placeholder {
		f.Config.CurrentContext = "pruned-" + f.Pruned()
		delete(f.Config.Contexts, kubeconfig.Placeholder)
		delete(f.Config.Clusters, kubeconfig.Placeholder)
		delete(f.Config.AuthInfos, kubeconfig.Placeholder)
	}
	return f.Config
}

func discardEntries([]kubeconfig.Entry) error { return nil }

func names(entries []kubeconfig.Entry) string {
	var all []string
	for _, e := range entries {
		all = append(all, string(e.Kind)+":"+e.Name)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// brief writes a kubeconfig from words: cluster=host, context=cluster/user, user, and *current.
func brief(words string) string {
	var clusters, contexts, users []string
	var current string
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		switch cluster, user, isContext := strings.Cut(value, "/"); {
		case isContext:
			contexts = append(contexts, fmt.Sprintf("{name: %s, context: {cluster: %s, user: %s}}", name, cluster, user))
		case value != "":
			clusters = append(clusters, fmt.Sprintf("{name: %s, cluster: {server: 'https://%s'}}", name, value))
		case name[0] == '*':
			current = name[1:]
		default:
			users = append(users, fmt.Sprintf("{name: %s, user: {token: t}}", name))
		}
	}
	return fmt.Sprintf("clusters: [%s]\ncontexts: [%s]\ncurrent-context: %q\nusers: [%s]\n",
		strings.Join(clusters, ", "), strings.Join(contexts, ", "), current, strings.Join(users, ", "))
}

// briefList saves one file for each part of a text that | divides.
func briefList(t *testing.T, list string) (paths []string) {
	for words := range strings.SplitSeq(list, "|") {
		path := sample.Save(t, brief(words), 0o600)
		sample.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
		paths = append(paths, path)
	}
	return paths
}

func wantList(t *testing.T, paths []string, list string) {
	t.Helper()
	for i, words := range strings.Split(list, "|") {
		if got := sample.OnlyFile(t, paths[i]); !sameMeaning(got, brief(words)) {
			t.Errorf("file %d: want %s, got\n%s", i, words, got)
		}
	}
}

func sameMeaning(a, b string) bool {
	return equality.Semantic.DeepEqual(meaning(a), meaning(b))
}

func TestRemoveAndRestoreKeepTheLayout(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"plain":        func(s string) string { return s },
		"crlf and bom": func(s string) string { return sample.BOM + strings.ReplaceAll(s, "\n", "\r\n") },
		"json": func(s string) string {
			var value any
			sample.NoError(t, yaml.Unmarshal([]byte(s), &value))
			return string(sample.Must(json.MarshalIndent(value, "", "  "))) + "\n"
		},
	} {
		t.Run(name, func(t *testing.T) {
			target := sample.Save(t, save(deadAndLive), 0o600)
			t.Chdir(t.TempDir())
			sample.NoError(t, os.Symlink(target, "link"))
			paths := []string{"missing", "link", target}
			var kept []kubeconfig.Entry
			removed := sample.Must(remove(paths, paths, "dead", dead, func(entries []kubeconfig.Entry) error {
				sample.WantText(t, target, save(deadAndLive))
				kept = append(kept, entries...)
				return nil
			}))
			if got := sample.OnlyFile(t, target); meaning(got).CurrentContext != "pruned-admin" {
				t.Errorf("no placeholder in\n%s", got)
			}
			sample.Must(kubeconfig.Edit(target, func(d *kubeconfig.Document) error {
				guard.Custody{}.Uninstall(d)
				return nil
			}))
			sample.WantText(t, target, save(liveAlone))
			if names(removed) != "cluster:dead context:admin context:view user:admin" || !slices.Equal(kept, removed) || !filepath.IsAbs(kept[0].File) {
				t.Errorf("removed %v, kept %v", removed, kept)
			}

			for range 2 {
				restored, conflicts, err := putBack(paths, removed)
				if err != nil || len(conflicts) > 0 || names(restored) != names(removed) {
					t.Errorf("restored %v, conflicts %v, %v", names(restored), names(conflicts), err)
				}
			}
			got := sample.OnlyFile(t, target)
			if !sameMeaning(got, strings.Replace(deadAndLive, "current-context: admin\n", "", 1)) || sample.Must(os.Readlink("link")) != target {
				t.Errorf("got\n%s", got)
			}
			if name != "json" && !strings.Contains(strings.ReplaceAll(got, "\r", ""), "\n# about dead\n- name: dead # old\n  cluster:\n    server: https://dead\n    unknown: 0755\n") {
				t.Errorf("got\n%s", got)
			}
		})
	}
}

var removals = map[string]struct{ before, others, after string }{
	"the last cluster":                   {"dead=dead a=dead/u u *a", "", "*pruned-a"},
	"no context":                         {"dead=dead u", "", "u"},
	"an entry in each file":              {"dead=dead | a=dead/u *a | u", "", "| *pruned-a |"},
	"a later current context":            {"dead=dead a=dead/u u *a | live=live b=live/v v *b", "", "*pruned-a | live=live b=live/v v *b"},
	"another context is current":         {"live=live b=live/v v *b | dead=dead a=dead/u u *a | *b", "", "live=live b=live/v v *b | *pruned-a | *b"},
	"a live context surfaces":            {"*a | dead=dead a=dead/u u | live=live a=live/u u *a", "", "*pruned-a || live=live a=live/u u *pruned-a"},
	"it needs the user":                  {"dead=dead a=dead/u u *a | live=live a=live/u", "", "u *pruned-a | live=live a=live/u"},
	"a dead context would surface":       {"dead=dead a=dead/u u *a | a=dead/v v", "", "*pruned-a |"},
	"a shadowed duplicate":               {"dead=dead a=dead/u u *a | dead=dead a=dead/u u *a", "", "*pruned-a | dead=dead a=dead/u u *pruned-a"},
	"a live cluster of the same name":    {"dead=dead a=dead/u u | dead=live b=dead/u u *b", "", "| dead=live b=dead/u u *pruned-b"},
	"another file borrows the user":      {"dead=dead a=dead/u u", "live=live b=live/u", "u"},
	"another file borrows the cluster":   {"dead=dead a=dead/u u", "b=dead/v v", "dead=dead"},
	"another file has entries of itself": {"dead=dead a=dead/u u", "dead=dead a=dead/u u", ""},
}

func TestRemove(t *testing.T) {
	for name, tc := range removals {
		t.Run(name, func(t *testing.T) {
			paths, others := briefList(t, tc.before), briefList(t, tc.others)
			sample.Must(remove(paths, others, "dead", dead, discardEntries))
			wantList(t, paths, tc.after)
			sample.WantText(t, others[0], brief(tc.others))
		})
	}
}

func TestRemoveCanStopAfterAnyWrite(t *testing.T) {
	for name, tc := range removals {
		t.Run(name, func(t *testing.T) {
			for stop := 1; ; stop++ {
				paths, others := briefList(t, tc.before), briefList(t, tc.others)
				was := sample.Must(kubeconfig.Load(paths)).CurrentContext()
				b := batchOf(paths, others, "dead")
				for range stop {
					editNext(b)
				}
				sample.NoError(t, b.items[0].Err)
				if len(b.remaining()) == 0 {
					return
				}
				if is := sample.Must(kubeconfig.Load(paths)).CurrentContext(); is != was && is != kubeconfig.Placeholder {
					t.Errorf("%s is current after %d writes", is, stop)
				}
				sample.Must(remove(paths, others, "dead", dead, discardEntries))
				wantList(t, paths, tc.after)
			}
		})
	}
}

func TestRemoveRefuses(t *testing.T) {
	const list = "dead=dead | a=dead/u | u *a"
	full := errors.New("disk full")
	for name, tc := range map[string]struct {
		cluster cluster.Cluster
		spoil   func(paths []string, other string) error
		keep    error
		want    string
	}{
		"another server": {cluster: cluster.Cluster{Server: "https://old"}, want: ErrChanged.Error()},
		"another CA":     {cluster: cluster.Cluster{Server: dead.Server, CA: []byte("old")}, want: ErrChanged.Error()},
		"no trash":       {cluster: dead, keep: full, want: full.Error()},
		"read-only":      {dead, func(paths []string, _ string) error { return os.Chmod(paths[0], 0o400) }, full, "read-only"},
		"unreadable":     {dead, func(_ []string, other string) error { return os.WriteFile(other, []byte("users: ["), 0) }, full, "does not parse"},
	} {
		t.Run(name, func(t *testing.T) {
			paths, others := briefList(t, list), briefList(t, "")
			if tc.spoil != nil {
				sample.NoError(t, tc.spoil(paths, others[0]))
			}
			removed, err := remove(paths, others, "dead", tc.cluster, func([]kubeconfig.Entry) error { return tc.keep })
			if err == nil || !strings.Contains(err.Error(), tc.want) || len(removed) > 0 {
				t.Errorf("removed %v, %v", removed, err)
			}
			wantList(t, paths, list)
		})
	}
}

func TestRemoveMeetsAnotherWriter(t *testing.T) {
	for name, tc := range map[string]struct {
		before, rewritten, after, kept string
		at                             int // the call of keep during which the first file is rewritten
		want                           error
	}{
		"re-created":         {"dead=dead a=dead/u u *a", "dead=new a=dead/u u *a", "dead=new a=dead/u u *a", "", 1, ErrChanged},
		"the user is needed": {"dead=dead a=dead/u u", "dead=dead a=dead/u u b=live/u", "u b=live/u", "", 1, nil},
		"a new context":      {"dead=dead", "dead=dead a=dead/u u", "", "context:a user:u", 1, nil},
		// The second file's user changes first, so that keep is called again in the midst of the write.
		"re-created half-way": {"dead=dead | a=dead/u u *a", "dead=new", "dead=new | a=dead/u u *a", "", 2, ErrChanged},
	} {
		t.Run(name, func(t *testing.T) {
			paths := briefList(t, tc.before)
			var kept []kubeconfig.Entry
			calls := 0
			_, err := remove(paths, nil, "dead", dead, func(entries []kubeconfig.Entry) error {
				kept = append(kept, entries...)
				if calls++; calls == tc.at {
					return os.WriteFile(paths[0], []byte(brief(tc.rewritten)), 0)
				} else if calls < tc.at {
					return os.WriteFile(paths[1], []byte(strings.Replace(sample.OnlyFile(t, paths[1]), "token: t", "token: 't'", 1)), 0)
				}
				return nil
			})
			if !errors.Is(err, tc.want) || !strings.Contains(names(kept), tc.kept) {
				t.Errorf("kept %s, %v", names(kept), err)
			}
			wantList(t, paths, tc.after)
		})
	}
}

func TestRemoveThenRestoreMeansTheSame(t *testing.T) {
	sample.SeedRapid(t, 60)
	notes := regexp.MustCompile(`# note\d+\.`)
	paths := []string{filepath.Join(t.TempDir(), "config")}
	rapid.Check(t, func(t *rapid.T) {
		text := sample.NewGenerator(t, false).WithClusters()
		read := func() string {
			if err := os.Chtimes(paths[0], time.Time{}, time.Now().Add(-time.Hour)); err != nil {
				t.Fatal(err)
			}
			return string(sample.Must(os.ReadFile(paths[0])))
		}
		if err := os.WriteFile(paths[0], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		read()
		removed, err := remove(paths, nil, "cluster0", sample.Must(kubeconfig.Load(paths)).Clusters()[0].Cluster, discardEntries)
		pruned := read()
		_, conflicts, restoreErr := putBack(paths, removed)
		restored := read()
		fail := func(what string) { t.Fatalf("%s\n%s\npruned:\n%s\nrestored:\n%s", what, text, pruned, restored) }
		if err != nil || restoreErr != nil || len(conflicts) > 0 {
			fail(fmt.Sprint(err, restoreErr, conflicts))
		}

		whole, want := sample.Must(clientcmd.Load([]byte(text))), sample.Must(clientcmd.Load([]byte(text)))
		delete(want.Clusters, "cluster0")
		for name, context := range whole.Contexts {
			if context.Cluster == "cluster0" {
				delete(want.Contexts, name)
				delete(want.AuthInfos, context.AuthInfo)
			}
		}
		for _, context := range want.Contexts {
			if u := whole.AuthInfos[context.AuthInfo]; u != nil {
				want.AuthInfos[context.AuthInfo] = u
			}
		}
		if want.Contexts["context0"] == nil {
			want.CurrentContext = "pruned-context0"
		}
		if !equality.Semantic.DeepEqual(want, meaning(pruned)) {
			fail("Remove took too much or too little")
		}
		if !equality.Semantic.DeepEqual(whole, meaning(restored)) {
			fail("the meaning changed")
		}
		for _, note := range notes.FindAllString(text, -1) {
			if strings.Count(restored, note) != 1 {
				fail(note + " was lost or doubled")
			}
		}
	})
}
