package eval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestFile(t *testing.T) {
	aliases := "a0: &a0 [x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	t.Setenv("HOME", write(t, files{"host": "at home"}))
	content := files{
		"host": "https://dev\n", "config": "\ufeffserver: https://dev\r\n", "aliases": aliases,
		"large": strings.Repeat("x", int(maxText)+1), "deep": strings.Repeat("[", maxDepth+1),
	}
	for expression, want := range map[string]string{
		`trimspace(file("${path.module}/host"))`: "https://dev",
		`yamldecode(file("config")).server`:      "https://dev",
		`file("~/host")`:                         "at home",
		`try(file("absent"), "d")`:               "unknown",
		`try(file("pipe"), "d")`:                 "unknown",
		`file("large")`:                          "unknown",
		`file("deep")`:                           "unknown",
		`yamldecode(file("aliases"))`:            "unknown",
	} {
		content["main.tf"] = fmt.Sprintf(probe, expression)
		c := load(t, content, Options{})
		if err := syscall.Mkfifo(filepath.Join(c.options.Dir, "pipe"), 0o600); err != nil {
			t.Fatal(err)
		}
		r := c.Resources(every)[0]
		expect(t, expression, show(r.Value("v")), want)
		expect(t, expression, r.Inputs("v")[0].Name, "the file that is read at main.tf:2")
	}
}

func TestAFileThatIsMissingCanChangeTheAnswer(t *testing.T) {
	c := load(t, files{"main.tf": fmt.Sprintf(probe, `file("host")`)}, Options{})
	if c.Resources(every)[0].Value("v"); !slices.Contains(c.Files(), filepath.Join(c.options.Dir, "host")) {
		t.Errorf("it is not among %v", c.Files())
	}
}

func TestTodaysFileSaysNothingOfAnotherRun(t *testing.T) {
	c := load(t, files{"main.tf": fmt.Sprintf(probe, `file("host")`), "host": "dev"}, Options{VarsUnknown: true})
	expect(t, "the file", show(c.Resources(every)[0].Value("v")), "unknown")
}
