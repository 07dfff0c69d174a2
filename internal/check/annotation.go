package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kguard/internal/store/safefile"
)

// incomplete is the rule under which a root that was not fully checked is shown beside findings.
const incomplete = "not-fully-checked"

// annotation is a message on a line of a repository. Its level is error, warning or note.
type annotation struct {
	rule, level string
	// file is from the repository's top.
	file    string
	line    int
	message string
}

func (t Tree) annotations() (all []annotation) {
	var gaps []annotation
	for _, c := range t.Roots {
		top := repositoryOf(c.home)
		root := from(top, c.home)
		for _, f := range c.Findings {
			file, line := c.place(f)
			a := annotation{f.Rule, "error", from(top, file), line, fmt.Sprintf("%s\nerror: %s\nfix: %s\nroot: %s", f.Cause, f.Error, strings.TrimSpace(f.Fix+"\n"+f.Code), root)}
			if f.Note {
				a.level = "note"
			}
			all = append(all, a)
		}
		for _, why := range c.Unchecked {
			gaps = append(gaps, annotation{incomplete, "warning", from(top, c.firstFile()), 1, root + " was not fully checked: " + why})
		}
	}
	if t.Strict || len(gaps) == 0 {
		return append(all, gaps...)
	}
	sum := gaps[0]
	sum.level = "note"
	sum.message = fmt.Sprintf("roots not fully checked: %d of %d (--strict says why)\nfor example, %s", t.Incomplete(), len(t.Roots), sum.message)
	return append(all, sum)
}

// place returns a finding's file and line. What is only in Terragrunt's cache is put on the unit.
func (c Checked) place(f Finding) (file string, line int) {
	file = filepath.Join(c.home, f.File)
	_, err := os.Stat(file)
	if cached := c.runDir != c.home && (err != nil || strings.HasPrefix(f.File, ".terragrunt-cache/")); cached || f.File == "" {
		return c.firstFile(), 1
	}
	return file, f.Line
}

// firstFile stands for a whole root, since a pull request shows nothing on a directory.
func (c Checked) firstFile() string {
	entries, _ := os.ReadDir(c.home)
	for _, pattern := range []string{"terragrunt.hcl", "main.tf", "[^.]*.tf", "[^.]*.tofu", "[^.]*.t*f*.json"} {
		for _, entry := range entries {
			if ok, _ := filepath.Match(pattern, entry.Name()); ok {
				return filepath.Join(c.home, entry.Name())
			}
		}
	}
	return c.home
}

// repositoryOf returns the top of the repository that the user works in or, failing that, of the one
// that has dir. The first comes first because a submodule's files are shown from its parent. With neither, it is the working directory.
func repositoryOf(dir string) string {
	here, _ := safefile.RealDir(".")
	for _, start := range []string{here, dir} {
		for top := start; top != filepath.Dir(top); top = filepath.Dir(top) {
			if _, err := os.Stat(filepath.Join(top, ".git")); err == nil && filepath.IsLocal(from(top, dir)) {
				return top
			}
		}
	}
	return here
}
