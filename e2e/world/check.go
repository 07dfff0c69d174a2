package world

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

// The commands with which scripts try `kguard check`.

type checkReport struct {
	Findings []struct {
		Rule, File, Address, Cause, Error, Fix string
		Line                                   int
		Note                                   bool
	}
	NotRun []struct{ Rule, Why string } `json:"not_run"`
}

// `finds [RULE...] [-- ARG...]` runs check, which must report just those rules, the same in
// JSON and in text, and write nothing, though it may sign a token to search for objects. The text is left in stdout.
func (w *world) finds(args []string) {
	want, rest := args, []string(nil)
	if i := slices.Index(args, "--"); i >= 0 {
		want, rest = args[:i], args[i+1:]
	}
	code := "0"
	if slices.ContainsFunc(want, func(rule string) bool { return rule != "static-token" && rule != "exec-identity" }) {
		code = "3"
	}
	w.writesOnly(slices.Concat([]string{code, "kguard", "check", "-o", "json"}, rest), SignedLog)
	var report checkReport
	w.ts.Check(json.Unmarshal([]byte(w.ts.ReadFile("stdout")), &report))
	if report.Findings == nil || report.NotRun == nil {
		w.ts.Fatalf("findings and not_run must be lists")
	}
	w.writesOnly(slices.Concat([]string{code, "kguard", "check"}, rest), SignedLog)
	text := w.ts.ReadFile("stdout")

	var got []string
	for _, f := range report.Findings {
		got = append(got, f.Rule)
		label := f.Rule
		if f.Note {
			label += " (note)"
		}
		shown := regexp.QuoteMeta(fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, label, f.Cause)) +
			`\n +error: +` + regexp.QuoteMeta(f.Error) + `\n +fix: +` + regexp.QuoteMeta(f.Fix)
		if slices.Contains([]string{f.Address, f.Cause, f.Error, f.Fix}, "") || !regexp.MustCompile(`(?m)^`+shown).MatchString(text) {
			w.ts.Fatalf("%+v is incomplete, or not in the text", f)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		w.ts.Fatalf("found %v, want %v", got, want)
	}
	if len(want) == 0 && !regexp.MustCompile(`\A.*: no findings`).MatchString(text) {
		w.ts.Fatalf("a sound root must say so in its first line")
	}
	for _, skipped := range report.NotRun {
		if skipped.Why == "" || !strings.Contains(text, skipped.Rule) {
			w.ts.Fatalf("the text does not say that %s was not run, or the JSON not why", skipped.Rule)
		}
	}
}

// `replace FILE OLD NEW` edits the one place where the file has OLD. In NEW, \n ends a line.
func (w *world) replace(args []string) {
	text := w.ts.ReadFile(args[0])
	if count := strings.Count(text, args[1]); count != 1 {
		w.ts.Fatalf("%s has %q %d times", args[0], args[1], count)
	}
	text = strings.Replace(text, args[1], strings.ReplaceAll(args[2], `\n`, "\n"), 1)
	w.ts.Check(os.WriteFile(w.ts.MkAbs(args[0]), []byte(text), 0o600))
}

// `resave FORM FILE` rewrites a file as Windows tools do: with CRLF and a byte order mark, in utf-8
// or utf-16. The form zip makes a plan's JSON the saved plan that showMain reads.
func (w *world) resave(args []string) {
	text := w.ts.ReadFile(args[1])
	marked := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	var saved bytes.Buffer
	switch args[0] {
	case "utf-8":
		saved.WriteString(marked)
	case "utf-16":
		w.ts.Check(binary.Write(&saved, binary.LittleEndian, utf16.Encode([]rune(marked))))
	case "zip", "other-zip":
		archive := zip.NewWriter(&saved)
		entry, err := archive.Create(map[string]string{"zip": "tfplan", "other-zip": "index.js"}[args[0]])
		w.ts.Check(err)
		_, err = io.WriteString(entry, text)
		w.ts.Check(err)
		w.ts.Check(archive.Close())
	default:
		w.ts.Fatalf("unknown form %s", args[0])
	}
	w.ts.Check(os.WriteFile(w.ts.MkAbs(args[1]), saved.Bytes(), 0o600))
}

// showMain is `terraform show -json PLAN`. It fails unless it is the program in $PLANNED_BY.
func showMain() {
	if program := filepath.Base(os.Args[0]); program != os.Getenv("PLANNED_BY") || !slices.Contains(os.Args, "-json") {
		ExitOn(fmt.Errorf("%s cannot read this plan", program))
	}
	archive, err := zip.OpenReader(os.Args[len(os.Args)-1])
	ExitOn(err)
	entry, err := archive.Open("tfplan")
	ExitOn(err)
	_, err = io.Copy(os.Stdout, entry)
	ExitOn(err)
}

var plannedAddress = regexp.MustCompile(`^(?:(module\..*?)\.)??(data\.)?([a-z]+_\w+)\.(\w+)(?:\[(\d+)\])?$`)

// `plan [-failed] FILE [ADDRESS=ACTIONS[=NAME]...]` writes a plan's JSON, as Terraform words it. A resource is named
// dev before, and NAME after: dev by default, and ? for unknown. A new one's computed attributes are unknown.
func (w *world) plan(args []string) {
	const (
		old      = `{"name":"dev","id":"dev","arn":"arn:aws:eks:us-west-2:111122223333:cluster/dev","endpoint":"https://dev.example","certificate_authority":[{"data":"Y2E="}],"tags":{"password":"secret-in-plan"}}`
		computed = `"id":true,"arn":true,"endpoint":true,"certificate_authority":true,"tags":{}`
	)
	var changes []string
	failed := args[0] == "-failed"
	if failed {
		args = args[1:]
	}
	for _, arg := range args[1:] {
		fields := append(strings.Split(arg, "="), "dev")
		address, actions, name := fields[0], fields[1], fields[2]
		parts := plannedAddress.FindStringSubmatch(address)
		if parts == nil {
			w.ts.Fatalf("%s is no address", address)
		}
		before, after, unknown := old, fmt.Sprintf(`{"name":%q,"tags":{"password":"secret-in-plan"}}`, name), "{"+computed+"}"
		if name == "?" {
			after, unknown = `{"tags":{}}`, `{"name":true,`+computed+"}"
		}
		mode, more := "managed", ""
		switch actions {
		case "create", "read":
			before = "null"
		case "no-op", "update":
			after, unknown = old, "{}"
		case "delete":
			after, unknown = "null", "{}"
			if parts[5] != "" {
				more += `"action_reason":"delete_because_count_index",`
			}
		default:
			more += `"action_reason":"replace_because_cannot_update",`
		}
		if parts[1] != "" {
			more += fmt.Sprintf(`"module_address":%q,`, parts[1])
		}
		if parts[2] != "" {
			mode = "data"
		}
		if parts[5] != "" {
			more += `"index":` + parts[5] + ","
		}
		provider, _, _ := strings.Cut(parts[3], "_")
		changes = append(changes, fmt.Sprintf(
			`{"address":%q,%s"mode":%q,"type":%q,"name":%q,"provider_name":"registry.terraform.io/hashicorp/%s",`+
				`"change":{"actions":["%s"],"before":%s,"after":%s,"after_unknown":%s}}`,
			address, more, mode, parts[3], parts[4], provider, strings.ReplaceAll(actions, ",", `","`), before, after, unknown))
	}
	w.ts.Check(os.WriteFile(w.ts.MkAbs(args[0]), fmt.Appendf(nil,
		`{"format_version":"1.2","terraform_version":"1.15.5","variables":{"password":{"value":"secret-in-plan"}},`+
			`"planned_values":{"root_module":{}},"resource_changes":[%s],"configuration":{"root_module":{}},"errored":%t}`+"\n",
		strings.Join(changes, ",\n"), failed), 0o600))
}
