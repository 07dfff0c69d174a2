// Package startup owns kguard's lines in the start-up files of bash, zsh and fish. It changes nothing outside its markers.
package startup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kguard/internal/store/safefile"
)

// The first marker also says what else had to be done to the file, so that Remove can give it back byte for byte.
const (
	begin, end = "# >>> kguard setup >>>", "# <<< kguard setup <<<"
	madeFile   = " (made this file)"
	endedLine  = " (ended the line above)"

	maxFile safefile.Size = 16 << 20
)

var block = regexp.MustCompile(`(?ms)^` + begin + `([^\r\n]*)\r?\n.*?^` + end + `\r?(\n|\z)`)

// File is one start-up file.
type File struct {
	Path string
	// hook is the script that it reads.
	hook string
}

// Files returns those that login shells and interactive shells read, for each shell that is installed.
// Editors and coding agents inherit their PATH from a login shell.
func Files() (files []File) {
	has := func(shell string) bool {
		_, err := exec.LookPath(shell)
		return err == nil || filepath.Base(os.Getenv("SHELL")) == shell
	}
	for _, f := range All() {
		shell := strings.TrimPrefix(f.hook, "hook.")
		if f.Path == bashLogin() || filepath.Base(f.Path) == ".bashrc" && has("bash") || shell != "sh" && has(shell) {
			files = append(files, f)
		}
	}
	return files
}

// All returns every file that may have kguard's lines.
func All() []File {
	home := safefile.ExpandHome("~")
	zsh := cmp.Or(os.Getenv("ZDOTDIR"), home)
	return append(loginFiles(),
		File{Path: filepath.Join(home, ".bashrc"), hook: "hook.sh"},
		File{Path: filepath.Join(zsh, ".zprofile"), hook: "hook.zsh"},
		File{Path: filepath.Join(zsh, ".zshrc"), hook: "hook.zsh"},
		File{Path: filepath.Join(safefile.BaseDir("XDG_CONFIG_HOME", ".config"), "fish", "config.fish"), hook: "hook.fish"},
	)
}

func loginFiles() (files []File) {
	for _, name := range []string{".bash_profile", ".bash_login", ".profile"} {
		files = append(files, File{Path: safefile.ExpandHome("~/" + name), hook: "hook.sh"})
	}
	return files
}

// bashLogin is the first of those that exists, which is the only one that bash reads.
func bashLogin() string {
	files := loginFiles()
	i := slices.IndexFunc(files, func(f File) bool {
		_, err := os.Stat(f.Path)
		return err == nil
	})
	if i < 0 {
		i = len(files) - 1
	}
	return files[i].Path
}

// Add puts lines between the markers, which go at the end if the file has none. changes is false if they were there.
func (f File) Add(lines string, dryRun bool) (changes bool, err error) {
	old, exists, err := f.read()
	if err != nil {
		return false, err
	}
	var text string
	switch at := block.FindStringSubmatchIndex(old); {
	case at != nil:
		text = old[:at[0]] + Marked(old[at[2]:at[3]], lines) + old[at[1]:]
	case !exists:
		text = Marked(madeFile, lines)
	case old != "" && !strings.HasSuffix(old, "\n"):
		text = old + "\n" + Marked(endedLine, lines)
	default:
		text = old + Marked("", lines)
	}
	if text == old || dryRun {
		return text != old, nil
	}
	return true, f.write(text)
}

// Marked returns lines between the markers.
func Marked(remark, lines string) string { return begin + remark + "\n" + lines + end + "\n" }

// Remove takes the lines out again. changes is false if there were none.
func (f File) Remove(dryRun bool) (changes bool, err error) {
	old, _, err := f.read()
	at := block.FindStringSubmatchIndex(old)
	if err != nil || at == nil || dryRun {
		return at != nil, err
	}
	before, remark, after := old[:at[0]], old[at[2]:at[3]], old[at[1]:]
	switch {
	case remark == madeFile && before+after == "":
		target, err := safefile.FollowLinks(f.Path)
		if err != nil {
			return true, err
		}
		return true, os.Remove(target)
	case remark == endedLine && after == "":
		before = strings.TrimSuffix(before, "\n")
	}
	return true, f.write(before + after)
}

func (f File) read() (text string, exists bool, err error) {
	data, err := safefile.ReadFile(f.Path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	text = string(data)
	if err == nil && (strings.Count(text, begin) != len(block.FindAllString(text, 1)) || strings.Count(text, end) != strings.Count(text, begin)) {
		err = fmt.Errorf("%s does not have kguard's two markers once each, so it is left as it was", f.Path)
	}
	return text, true, err
}

func (f File) write(text string) error {
	target, err := safefile.FollowLinks(f.Path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o755)
	}
	if err == nil {
		err = safefile.Write(target, []byte(text))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	return nil
}
