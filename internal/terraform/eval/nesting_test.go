package eval

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"kguard/internal/store/safefile"
)

func loadOne(t *testing.T, name, src string) error {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(src), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Load(Options{Dir: dir})
	return err
}

func TestEachWayToNestIsBounded(t *testing.T) {
	for _, form := range [][3]string{
		{"[", "1", "]"}, {"(", "1", ")"}, {"f(", "1", ")"}, {"{a=", "1", "}"}, {`"${`, "1", `}"`}, {"!", "true", ""},
		{"-\n", "1", ""}, {"a ? 1 : ", "1", ""}, {"1 + ", "1", ""}, {"", "a", "[b]"}, {"", "a", "[*].b"}, {"[for a in b : ", "1", "]"},
	} {
		expression := func(n int) string {
			return "(" + strings.Repeat(form[0], n) + form[1] + strings.Repeat(form[2], n) + ")"
		}
		for name, file := range map[string]func(string) string{
			"main.tf":      func(e string) string { return "locals {\n a = " + e + "\n}" },
			"main.tf.json": func(e string) string { return `{"locals":{"a":` + strconv.Quote("${"+e+"}") + `}}` },
		} {
			if err := loadOne(t, name, file(expression(maxDepth/4))); err != nil {
				t.Errorf("%q in %s: %v", form, name, err)
			}
			if err := loadOne(t, name, file(expression(maxDepth+1))); !safefile.IsPast(err) || !strings.Contains(err.Error(), name) {
				t.Errorf("%q in %s, past the limit: %v", form, name, err)
			}
		}
	}
	for name, src := range map[string]string{
		"blocks.tf":      strings.Repeat("a {\n", maxDepth+1),
		"directives.tf":  `a = "` + strings.Repeat("%{if a}", maxDepth+1),
		"swallowed.tf":   strings.Repeat("a {\n b = }\n", maxDepth+1),
		"arrays.tf.json": `["\"",` + strings.Repeat("[", maxDepth+1),
	} {
		if err := loadOne(t, name, src); !safefile.IsPast(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAppliedPlanIsNotUnpackedPastTheLimit(t *testing.T) {
	var saved bytes.Buffer
	archive, dir := zip.NewWriter(&saved), t.TempDir()
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "tfplan", Method: zip.Deflate, UncompressedSize64: uint64(MaxPlan) + 1})
	if err := errors.Join(err, archive.Close(), os.WriteFile(filepath.Join(dir, "saved"), saved.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(Options{Dir: dir, SavedPlan: "saved"}); !safefile.IsPast(err) {
		t.Errorf("got %v, want a limit", err)
	}
}

func TestLengthIsNotDepth(t *testing.T) {
	var locals strings.Builder
	for i := range 2 * maxDepth {
		fmt.Fprintf(&locals, "a%d = !b[*].c[0] ? -1 : [for d in e.* : d.*]\n", i)
	}
	many := func(s string) string { return strings.Repeat(s, 2*maxDepth) }
	src := "locals {\n" + locals.String() + "list = [" + many("-1,") + "]\nmap = {\n" + many("\"a\": -1\n") + "}\n" +
		"text = <<END\n" + many("( ${a} %{if b}-%{else}[%{endif}\n") + "END\n}\n" + many("# {\nlocals {}\n")
	if err := loadOne(t, "main.tf", src); err != nil {
		t.Error(err)
	}
}

func TestArgumentsWeighMoreThanTheirWords(t *testing.T) {
	const line = "#a=\n" // counts as eight, and is quick to parse
	if err := loadOne(t, "main.tf", strings.Repeat(line, maxFileWords/8)); err != nil {
		t.Error(err)
	}
	if err := loadOne(t, "main.tf", strings.Repeat(line, maxFileWords/8+1)); !safefile.IsPast(err) {
		t.Errorf("got %v, want a limit", err)
	}
}
