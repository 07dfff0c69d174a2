package world

import (
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kguard/e2e/standin"
)

// The commands with which scripts check what happened, and what did not.

// `json FILE` checks that the file, or stdout, is one JSON value.
func (w *world) json(args []string) {
	if !json.Valid([]byte(w.ts.ReadFile(args[0]))) {
		w.ts.Fatalf("%s is not JSON", args[0])
	}
}

// `exits CODE COMMAND...` runs a command that must exit with that code.
func (w *world) exits(args []string) {
	if code := w.exec(args[1:]); strconv.Itoa(code) != args[0] {
		w.ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// `passes ID COMMAND...` runs a command that must write to that cluster, and reach no other.
func (w *world) passes(args []string) {
	target := w.find(args[0])
	before := len(target.Requests())
	defer w.untouched(args[0])()
	w.exits(append([]string{"0"}, args[1:]...))
	if asked := target.Requests(); !slices.ContainsFunc(asked[before:], isWrite) {
		w.ts.Fatalf("nothing was written to %s", args[0])
	}
}

// `denies CODE COMMAND...` is `exits`, and no token may be signed or any cluster reached.
func (w *world) denies(args []string) {
	log := filepath.Join(w.ts.Getenv("WORK"), SignedLog)
	signed := w.ts.ReadFile(log)
	defer w.untouched("")()
	w.exits(args)
	if w.ts.ReadFile(log) != signed || strings.Contains(w.ts.ReadFile("stdout"), TokenFor("")) {
		w.ts.Fatalf("a token was issued")
	}
}

// `refused REASON COMMAND...` is `denies` for a client, which must fail and show the reason.
func (w *world) refused(args []string) {
	w.denies(append([]string{"1"}, args[1:]...))
	w.saysRefused(args[0])
}

// `probed ID REASON COMMAND...` is `refused` where kguard has to ask that cluster first,
// and may search others. None may get anything but reads, and the caller no token.
func (w *world) probed(args []string) {
	target := w.find(args[0])
	before := len(target.Requests())
	defer w.untouched("", http.MethodGet)()
	if w.exec(args[2:]) == 0 || strings.Contains(w.ts.ReadFile("stdout")+w.ts.ReadFile("stderr"), TokenFor("")) {
		w.ts.Fatalf("the request passed, or its token was shown")
	}
	w.saysRefused(args[1])
	if len(target.Requests()) == before {
		w.ts.Fatalf("%s was not asked", args[0])
	}
}

// `remedy PURPOSE` gives a shell the command that the last refusal, or status, printed for that purpose.
func (w *world) remedy(args []string) {
	for line := range strings.Lines(w.ts.ReadFile("stderr") + w.ts.ReadFile("stdout")) {
		if _, command, found := strings.Cut(line, args[0]+":"); found {
			w.exits([]string{"0", "sh", "-c", command})
			return
		}
	}
	w.ts.Fatalf("the output has no remedy %q", args[0])
}

func (w *world) saysRefused(reason string) {
	if want := "kguard: refused (" + reason + ")"; !strings.Contains(w.ts.ReadFile("stderr"), want) {
		w.ts.Fatalf("stderr does not say %q", want)
	}
}

func isWrite(r standin.APIRequest) bool {
	return r.Method == http.MethodPut && r.Status == http.StatusOK
}

func (w *world) exec(command []string) int {
	err := w.ts.Exec(command[0], command[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	w.ts.Check(err)
	return 0
}

// untouched returns a check that no cluster but one has had a request since the call, but for those with an allowed method.
func (w *world) untouched(except string, allowed ...string) func() {
	before := map[string]int{}
	for id, c := range w.clusters {
		before[id] = len(c.Requests())
	}
	return func() {
		for id, c := range w.clusters {
			asked := c.Requests()[before[id]:]
			if id != except && slices.ContainsFunc(asked, func(r standin.APIRequest) bool { return !slices.Contains(allowed, r.Method) }) {
				w.ts.Fatalf("%s was reached: %v", id, asked)
			}
		}
	}
}
