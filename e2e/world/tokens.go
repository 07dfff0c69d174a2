package world

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kguard/internal/token"
)

// The commands with which scripts follow tokens and their cache.

// `count-roles` adds a line to the log of signings for every AssumeRole, which is
// how a script sees that kguard signed with --role-arn itself.
func (w *world) countRoles([]string) {
	target, err := url.Parse(w.aws.URL())
	w.ts.Check(err)
	log, err := os.OpenFile(w.signedPath(), os.O_WRONLY|os.O_APPEND, 0)
	w.ts.Check(err)
	w.ts.Defer(func() { _ = log.Close() })
	forward := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil && bytes.Contains(body, []byte("Action=AssumeRole")) {
			_, err = log.WriteString("role\n")
		}
		if err != nil {
			http.Error(reply, err.Error(), http.StatusInternalServerError)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(reply, r)
	}))
	w.ts.Defer(server.Close)
	w.ts.Setenv("AWS_ENDPOINT_URL", server.URL)
}

func (w *world) signedPath() string { return filepath.Join(w.ts.Getenv("WORK"), SignedLog) }

// `signs COUNT COMMAND...` runs a command that must print a token, and cause that many
// signings. It has a parent of its own, since a process that asks twice has had a 401.
func (w *world) signs(args []string) {
	signings := func() int { return strings.Count(w.ts.ReadFile(w.signedPath()), "\n") }
	before := signings()
	w.exits(append([]string{"0", "sh", "-c", `"$@"; exit $?`, "sh"}, args[1:]...))
	if got := signings() - before; strconv.Itoa(got) != args[0] || !strings.Contains(w.ts.ReadFile("stdout"), `"token":"`) {
		w.ts.Fatalf("%v: %d signings, want %s and a token", args[1:], got, args[0])
	}
}

// bothSigners returns the wrapped and the native command line for these flags.
func bothSigners(flags []string) [][]string {
	return [][]string{
		slices.Concat([]string{"kguard", "token", "--", "aws", "eks", "get-token"}, flags),
		slices.Concat([]string{"kguard", "token"}, flags),
	}
}

// `misses FLAGS...` checks, wrapped and native, that one call signs and the next gets the same reply from the cache.
func (w *world) misses(flags []string) {
	for _, line := range bothSigners(flags) {
		w.signs(append([]string{"1"}, line...))
		first := w.ts.ReadFile("stdout")
		w.signs(append([]string{"0"}, line...))
		if w.ts.ReadFile("stdout") != first {
			w.ts.Fatalf("%v: the cache has another reply", line)
		}
	}
}

// `both COUNT FLAGS...` is `signs`, wrapped and native.
func (w *world) both(args []string) {
	for _, line := range bothSigners(args[1:]) {
		w.signs(append([]string{args[0]}, line...))
	}
}

// `signer NAME ARN` checks that stdout has a real token for that cluster, from that identity.
func (w *world) signer(args []string) {
	credential, err := token.ParseReply([]byte(w.ts.ReadFile("stdout")), "")
	w.ts.Check(err)
	who, err := w.aws.VerifyToken(credential.Token, args[0])
	w.ts.Check(err)
	if who.ARN != args[1] {
		w.ts.Fatalf("%s signed", who.ARN)
	}
}

// `user NAME...` makes IAM users, and sets $NAME_ID and $NAME_SECRET.
func (w *world) user(args []string) {
	for _, name := range args {
		keys := w.aws.AddUser(defaultAccount, name)
		w.ts.Setenv(name+"_ID", keys.AccessKeyID)
		w.ts.Setenv(name+"_SECRET", keys.SecretAccessKey)
	}
}

// `from-now VARIABLE DURATION` sets a variable to a time.
func (w *world) fromNow(args []string) {
	d, err := time.ParseDuration(args[1])
	w.ts.Check(err)
	w.ts.Setenv(args[0], time.Now().Add(d).UTC().Format(time.RFC3339))
}

// `age KIND DURATION` makes the entries of that cache so much older.
func (w *world) age(args []string) {
	d, err := time.ParseDuration(args[1])
	w.ts.Check(err)
	entries, err := filepath.Glob(filepath.Join(cmp.Or(w.ts.Getenv("XDG_RUNTIME_DIR"), w.ts.Getenv("HOME")+"/.cache"), "kguard", args[0], "*"))
	w.ts.Check(err)
	for _, path := range entries {
		w.ts.Check(os.Chtimes(path, time.Time{}, time.Now().Add(-d)))
	}
}

// `spoil cut|flip|link|MODE DIR` does that to every entry in a cache directory.
func (w *world) spoil(args []string) {
	entries, err := filepath.Glob(filepath.Join(w.ts.MkAbs(args[1]), strings.Repeat("[0-9a-f]", 64)))
	w.ts.Check(err)
	if len(entries) == 0 {
		w.ts.Fatalf("%s has no entries", args[1])
	}
	for _, path := range entries {
		data := []byte(w.ts.ReadFile(path))
		switch args[0] {
		case "cut":
			w.ts.Check(os.WriteFile(path, data[:len(data)/2], 0o600))
		case "flip":
			// The case of a letter in the reply, so that the entry still parses.
			at := len(data)/2 + bytes.IndexAny(data[len(data)/2:], "abcdefghijklmnopqrstuvwxyz")
			data[at] ^= 'a' ^ 'A'
			w.ts.Check(os.WriteFile(path, data, 0o600))
		case "link":
			moved := filepath.Join(w.ts.Getenv("WORK"), filepath.Base(path))
			w.ts.Check(os.Rename(path, moved))
			w.ts.Check(os.Symlink(moved, path))
		default:
			mode, err := strconv.ParseUint(args[0], 8, 32)
			w.ts.Check(err)
			w.ts.Check(os.Chmod(path, os.FileMode(mode)))
		}
	}
}

// `overwrite FILE OLD NEW` replaces text in place, and leaves the file's size and time as they were.
func (w *world) overwrite(args []string) {
	path, text := w.ts.MkAbs(args[0]), w.ts.ReadFile(args[0])
	info, err := os.Stat(path)
	w.ts.Check(err)
	if !strings.Contains(text, args[1]) || len(args[1]) != len(args[2]) {
		w.ts.Fatalf("the file lacks the old text, or the new one has another length")
	}
	w.ts.Check(os.WriteFile(path, []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
	w.ts.Check(os.Chtimes(path, time.Time{}, info.ModTime()))
}
